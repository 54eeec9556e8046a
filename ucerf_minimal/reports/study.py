"""Measure some runs slice by slice, and set each against the others on the pairs they share."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..errors import UcerfError, warn
from ..inputs.saved import column_name
from ..inputs.twins import SUBSETS
from ..metrics.fairness import BETTER
from ..metrics.intervals import Estimate, Metric, measure, rank_with_range

Record = dict[str, Any]
Place = tuple[tuple[str, str], ...]  # a slice: its subset, and perhaps a column's value
Found = dict[str, tuple[Estimate | None, str]]
RESAMPLES = 2000
FEW = 20  # clusters; with fewer, intervals cover less often than they claim
RANKS = ["rank", "rank_low", "rank_high"]
DIFFERENCE = ["difference", "difference_low", "difference_high"]
FIELDS = {"run", "metric", "value", "low", "high", "pairs", "note", "sample", "fit", "versus"}
FIELDS |= {*RANKS, *DIFFERENCE, "shared_pairs", "bin", "count", "p", "y"}
IDENTIFYING = ("pair", "group", "subset", "answer", "options", "cluster", "sentence")


def slices(table: pd.DataFrame, by: str | None) -> Iterator[tuple[Place, pd.DataFrame]]:
    """The sentences of each subset, and of each value of the column `by`."""
    names = [f"data_{column_name(by)}", by, column_name(by)]  # a user's column comes before ours
    column = next((name for name in names if isinstance(name, str) and name in table), None)
    if by is not None and column is None:
        raise UcerfError(f"no column {by!r} to report by. There are: {', '.join(table.columns)}")
    for subset in SUBSETS:
        rows = table[table["subset"] == subset]
        if by is None or column == "subset":
            yield from [((("subset", subset),), rows)] if len(rows) else []
            continue
        label = f"data_{column}" if column in FIELDS else str(column)
        for value, part in rows.groupby(rows[column].astype(str).fillna("")):
            yield (("subset", subset), (label, str(value))), part


class Study:
    """`tables` has each run's sentences, and `metrics` gives the metrics that suit a slice."""

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        metrics: Callable[[pd.DataFrame], dict[str, Metric]],
        by: str | None,
        resamples: int,
        seed: int,
    ) -> None:
        if resamples < 0 or seed < 0:
            raise UcerfError("resamples and seed must not be negative")
        self.tables, self.metrics, self.resamples, self.seed = tables, metrics, resamples, seed
        self.parts = {run: dict(slices(table, by)) for run, table in tables.items()}
        self.pairs = {
            run: {place: frozenset(table["pair"]) for place, table in parts.items()}
            for run, parts in self.parts.items()
        }
        self.measured: dict[tuple[object, ...], Found] = {}

    def records(self) -> pd.DataFrame:
        """One row for each run, slice and metric, with any rank and difference."""
        rivals: dict[tuple[str, Place, str], list[Estimate]] = {}
        first: dict[tuple[str, Place, str], Record] = {}
        for run, versus, place, metric, gap, pairs in self.differences:
            rivals.setdefault((run, place, metric), []).append(gap)
            rivals.setdefault((versus, place, metric), []).append(gap.negated())
            fields = dict(zip(DIFFERENCE, (gap.value, *gap.interval()), strict=True))
            first.setdefault(
                (run, place, metric), {"versus": versus, **fields, "shared_pairs": pairs}
            )
        rows = []
        for run, places in self.pairs.items():
            for place, own in places.items():
                for metric, result in self._measure(run, place, own).items():
                    row = {"run": run, **dict(place), "metric": metric, **with_interval(*result)}
                    row["pairs"] = len(own)
                    if metric in BETTER and (gaps := rivals.get((run, place, metric))):
                        row |= zip(RANKS, rank_with_range(gaps, BETTER[metric]), strict=True)
                    rows.append(row | first.get((run, place, metric), {}))
        table = pd.DataFrame(rows)
        return table.astype(dict.fromkeys(table.filter([*RANKS, "shared_pairs"]), "Int64"))

    @cached_property
    def differences(self) -> list[tuple[str, str, Place, str, Estimate, int]]:
        """(run, versus, slice, metric, run − versus, shared pairs), for every two runs."""
        found = []
        for versus, run in combinations(self.tables, 2):
            if not self._comparable(versus, run):
                continue
            for place in (place for place in self.parts[versus] if place in self.parts[run]):
                if not (shared := self.pairs[run][place] & self.pairs[versus][place]):
                    continue
                others = self._measure(versus, place, shared)
                for metric, (own, _) in self._measure(run, place, shared).items():
                    other, _ = others.get(metric, (None, ""))
                    if own and other and own.clusters == other.clusters:
                        found.append((run, versus, place, metric, own.minus(other), len(shared)))
        return found

    def _measure(self, run: str, place: Place, pairs: frozenset[str]) -> Found:
        if (key := (run, place, pairs)) not in self.measured:
            table = self.parts[run][place]
            table = table[table["pair"].isin(pairs)]
            self.measured[key] = measure(table, self.metrics(table), self.resamples, self.seed)
        return self.measured[key]

    def _comparable(self, *runs: str) -> bool:
        """Whether two runs have pair ids in common, and agree on what those pairs are."""
        tables = [self.tables[run] for run in runs]
        shared = set(tables[0]["pair"].tolist()) & set(tables[1]["pair"].tolist())
        facts = [fact for fact in IDENTIFYING if all(fact in table for table in tables)]
        rows = (table.loc[table["pair"].isin(shared), facts] for table in tables)
        one, other = (set(map(tuple, table.to_numpy().tolist())) for table in rows)
        if one != other:
            warn(
                f"{' and '.join(runs)} are not compared: both have a pair {min(one ^ other)[0]}, "
                "but not with the same sentences, groups, options, answer and cluster"
            )
        return bool(shared) and one == other


def with_interval(estimate: Estimate | None, note: str = "") -> Record:
    """An estimate as the fields of a report."""
    if estimate is None:
        return {"value": np.nan, "low": np.nan, "high": np.nan, "note": note}
    low, high = estimate.interval()
    notes = [note] if note else []
    if np.isnan(low) and len(estimate.draws):
        notes.append("it rests on too few sentences for an interval")
    elif estimate.clusters < FEW and len(estimate.draws):
        notes.append(f"a rough interval, from only {estimate.clusters} pairs or templates")
    return {"value": estimate.value, "low": low, "high": high, "note": "; ".join(notes)}
