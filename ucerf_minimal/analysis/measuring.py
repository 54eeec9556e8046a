"""Cut a table of sentences into slices, and measure a slice with intervals."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import UcerfError
from ..metrics.groups import Metric, Sentences
from ..metrics.intervals import ROUNDING, Estimate, average, bootstrap, unseen
from ..metrics.statistics import Undefined
from ..schema import EDITED, KIND, PREFIX, SUBSETS, Note, column_name, fill_ids, users_column

Place = tuple[tuple[str, str], ...]  # names a slice: its subset, and perhaps a column's value
Metrics = Callable[[Sentences], Mapping[str, Metric]]  # gives the metrics that suit a slice
RESAMPLES = 2000
FEW = 20  # clusters; with fewer, intervals cover less often than they claim
NO_ENDS = (np.nan, np.nan)
RANKS = ["rank", "rank_low", "rank_high"]
DIFFERENCE = ["difference", "difference_low", "difference_high"]
# The columns of a table of results, which the column that it is sliced by must not take.
FIELDS = {"run", "metric", "value", "low", "high", "pairs", "note", "notes", "sample", "fit"}
FIELDS |= {"versus", *RANKS, *DIFFERENCE, "shared_pairs", "bin", "count", "p", "y"}
FIELDS |= {"p_value", "p_holm", "difference_p_holm", "pairs_needed", "tests"}
# Its rows also carry what they were made from, which users never see.
CARRIED = ["_estimate", "_metric", "_about", "_kind", "_tolerance"]
FIELDS |= {*CARRIED}


@dataclass(frozen=True)
class Plan:
    """How to slice and resample. `progress` wraps the loop over slices, as a progress bar does."""

    by: str | None = None
    resamples: int = RESAMPLES
    seed: int = 0
    positive: str | None = None
    cluster: str | None = None  # a column whose values are resampled, in place of pairs
    progress: Callable[[Sequence[Place]], Iterable[Place]] = iter
    reference: str | None = None

    def __post_init__(self) -> None:
        if self.resamples < 0 or self.seed < 0:
            raise UcerfError("resamples and seed must not be negative")


class Result(NamedTuple):
    """A metric on a slice. If the data cannot support it there is no estimate, and a note."""

    metric: Metric
    estimate: Estimate | None
    notes: tuple[Note, ...] = ()
    about: Note | None = None  # as in `Statistic`

    def fields(self) -> dict[str, Any]:
        """The result as columns of a report."""
        estimate, notes = self.estimate, self.notes
        value, (low, high) = (estimate.value, estimate.interval) if estimate else (np.nan, NO_ENDS)
        if estimate and len(estimate.draws):
            if np.isnan(low):
                notes += (Note("no_interval"),)
            elif estimate.clusters < FEW:
                notes += (Note("few_clusters", clusters=estimate.clusters),)
            if high - low < ROUNDING:
                notes += (Note("no_spread", unseen=unseen(estimate.clusters)),)
        carried = {"_estimate": estimate, "_metric": self.metric, "_about": self.about}
        return {"value": value, "low": low, "high": high, "notes": notes, **carried}


def slices(table: pd.DataFrame, by: str | None) -> Iterator[tuple[Place, pd.DataFrame]]:
    """The sentences of each subset, and within it of each value of the column `by`."""
    column = "subset" if by is None else find_column(table, by, "to report by")
    label = PREFIX + column if column in FIELDS else column
    for subset in SUBSETS:
        rows = table[table["subset"] == subset]
        for value, part in rows.groupby(rows[column].astype(str).fillna("")):
            yield tuple({"subset": subset, label: str(value)}.items()), part


def clustered(table: pd.DataFrame, name: str | None) -> pd.DataFrame:
    """Sentences whose clusters are the values of a column. Twins go with the first of them."""
    if name is None:
        return table
    values = table[find_column(table, name, "to cluster by")].astype(str).fillna("")
    first = values.groupby(table["pair"]).transform("first")
    if (values != first).mean() > 0.1:
        raise UcerfError(f"twins differ in {name!r}, and a pair must lie in one cluster")
    return table.assign(cluster=fill_ids(first, table["cluster"]))


def find_column(table: pd.DataFrame, name: str, purpose: str) -> str:
    """The column that a user means. One of theirs comes before one of ours of the same name."""
    for column in (users_column(column_name(name), table.columns), name):
        if column in table:
            return column
    known = ", ".join(own for own in table.columns if own not in (KIND, EDITED))
    raise UcerfError(f"no column {name!r} {purpose}. There are: {known}")


def measure(table: pd.DataFrame, metrics: Metrics, plan: Plan) -> dict[str, Result]:
    """Every metric of one slice. Each is taken on each variant, and then averaged."""
    cluster_of_row, clusters = pd.factorize(table["cluster"], sort=True)
    rows = [np.asarray(own) for own in table.groupby("variant").indices.values()]
    parts = [table.take(own) for own in rows] if len(rows) > 1 else [table]
    variants = [Sentences(part, plan.positive, plan.reference) for part in parts]
    wanted = {name: metric for own in variants for name, metric in metrics(own).items()}

    results, statistics = {}, {}
    for name, metric in wanted.items():
        try:
            each = [metric.measure(variant) for variant in variants]
            if len({repr(own.about) for own in each}) > 1:
                results[name] = Result(metric, None, (Note("unlike_variants"),))
            else:
                statistics[name] = each
        except Undefined as undefined:
            reason = undefined.args[0]
            reason = reason if isinstance(reason, Note) else Note("worded", text=reason)
            where = Note("in_some_variant", note=reason) if len(variants) > 1 else reason
            results[name] = Result(metric, None, (where,))

    # There is one estimate for each metric and variant, in that order.
    numbered = [
        (statistic, cluster_of_row[own])
        for each in statistics.values()
        for statistic, own in zip(each, rows, strict=True)
    ]
    resampled = (Note("clustered", by=plan.cluster, count=len(clusters)),) if plan.cluster else ()
    estimates = iter(bootstrap(numbered, len(clusters), plan.resamples, plan.seed))
    for name, each in statistics.items():
        estimate = each[0].finish(average([next(estimates) for _ in each]))
        if np.isfinite(estimate.value):
            results[name] = Result(wanted[name], estimate, each[0].notes + resampled, each[0].about)
        else:
            results[name] = Result(wanted[name], None, (Note("no_number"),))
    return {name: results[name] for name in wanted}
