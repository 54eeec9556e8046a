"""Reports: every metric of every run and subset, with intervals, ranks and differences."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import UcerfError, listing, warn
from ..inputs.tables import Source
from ..inputs.vocabulary import NONE, bare, percent_women
from ..metrics.equations import Disparity
from ..metrics.fairness import metrics_for
from ..metrics.intervals import Metric
from ..metrics.sentences import sentence_table
from ..metrics.uncertainty import Estimator
from ..runs import load_scores
from .study import FEW, RESAMPLES, Study, slices, with_interval

Runs = Source | Sequence[Source] | Mapping[str, Source]
LOW_MASS = 0.01
MARGIN = 0.05  # an interval wider than this on each side allows few conclusions
TOO_FEW = "too few pairs to conclude"
# The spread between pairs that is assumed until there are enough of them to measure it.
ASSUMED_SPREAD = {"accuracy": 0.4, "ucerf": 0.2}


def sentences(
    run: Source, estimator: Estimator = "perplexity", disparity: Disparity = "std"
) -> pd.DataFrame:
    """One row a sentence: its `accuracy`, `perplexity`, `certainty`, `desirability` and more.

    `fairness` is its pair's U, and `chosen` the top option (several, in a tie).

    >>> table = sentences("pythia-1b/winobias/intrinsic")
    >>> len(table), bool(table["desirability"].between(-1, 1).all())
    (3168, True)
    """
    scores = load_scores(run)
    attrs, scores.attrs = scores.attrs, {}  # pandas would copy them at every step
    shares = {
        option: percent_women().get(bare(option), np.nan) for option in scores["option"].unique()
    }
    table = sentence_table(scores, estimator, disparity, shares)
    # Multiple choice adds this option to every sentence; it is no part of what the sentence offers.
    table["options"] = [tuple(o for o in own if o != NONE) for own in table["options"]]
    table.attrs = attrs
    return table


def report(
    runs: Runs,
    *,
    estimator: Estimator = "perplexity",
    disparity: Disparity = "std",
    by: str | None = None,
    metrics: Sequence[str] = (),
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> pd.DataFrame:
    """One row for each run, subset and metric, with a 95% bootstrap interval (`low`, `high`).

    An undefined value is NaN, and its `note` says why. The notes on accuracy and UCerF also say if
    there are too few pairs. Runs that share pairs get a `rank` (`rank_low` to `rank_high`) and a
    paired `difference` from the first of them (`versus`).

    Args:
        runs: one run, a list, or {name: run}. A run is anything that `load_scores` takes.
        estimator: how certainty is measured; see `certainty`.
        disparity: how more than two groups are compared; see `pair_fairness`.
        by: a column of `sentences`; each of its values is reported apart.
        metrics: the names of the metrics wanted; by default all.
        resamples: the size of the bootstrap; 0 gives no intervals.

    >>> report("pythia-1b/winobias/intrinsic", metrics=["ucerf"])[["subset", "value"]].round(2)
            subset  value
    0  unambiguous   0.81
    1    ambiguous   0.85
    """
    study, samples = _study(runs, estimator, disparity, by, metrics, resamples, seed)
    table = study.records()
    table.insert(list(table).index("pairs") + 1, "sample", table["run"].map(samples))
    if resamples:
        table["note"] = [
            "; ".join(filter(None, [row["note"], _too_few(row)]))
            for row in table.to_dict("records")
        ]
    return table


def compare(
    runs: Runs,
    *,
    estimator: Estimator = "perplexity",
    disparity: Disparity = "std",
    by: str | None = None,
    metrics: Sequence[str] = (),
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> pd.DataFrame:
    """The paired difference `run` − `versus` for every two runs, on the pairs that they share.

    A difference is real, at the 95% level, if `low` and `high` lie on one side of 0. The arguments
    are those of `report`.
    """
    study, samples = _study(runs, estimator, disparity, by, metrics, resamples, seed)
    if not study.differences:
        raise UcerfError(
            "a comparison needs two runs that share pairs, and a metric that both have"
        )
    return pd.DataFrame(
        {"run": run, "versus": versus, **dict(place), "metric": metric, **with_interval(gap)}
        | {"pairs": pairs, "sample": samples[run] or samples[versus]}
        for run, versus, place, metric, gap, pairs in study.differences
    )


def named(runs: Runs) -> dict[str, Source]:
    """Each run under a name of its own."""
    if isinstance(runs, Mapping):
        return dict(runs)
    found: dict[str, Source] = {}
    for run in [runs] if isinstance(runs, Source) else runs:
        name = run.attrs.get("name", "scores") if isinstance(run, pd.DataFrame) else str(run)
        found[f"{name} ({len(found) + 1})" if name in found else name] = run
    if not found:
        raise UcerfError("there is no run to report on")
    return found


def describe_sample(attrs: Mapping[Any, Any]) -> str:
    """Words that say that a run is a sample, or "" if it is not."""
    manifest = attrs.get("manifest", {})
    if not manifest.get("sample"):
        return ""
    return f"seeded sample: {manifest['pairs']:,} of {manifest['pairs_in_data']:,} pairs"


def _study(
    runs: Runs,
    estimator: Estimator,
    disparity: Disparity,
    by: str | None,
    metrics: Sequence[str],
    resamples: int,
    seed: int,
) -> tuple[Study, dict[str, str]]:
    """The study, and what to say of each run's being a sample."""
    tables = {name: sentences(run, estimator, disparity) for name, run in named(runs).items()}
    samples = {name: describe_sample(table.attrs) for name, table in tables.items()}
    for name, table in tables.items():
        found = [f"{name}: {doubt}" for doubt in _doubts(table)]
        if found:
            warn(listing(found))
    wanted = [metrics] if isinstance(metrics, str) else list(metrics)
    parts = (rows for table in tables.values() for _, rows in slices(table, None) if wanted)
    known = dict.fromkeys(name for rows in parts for name in metrics_for(rows))
    if unknown := [name for name in wanted if name not in known]:
        raise UcerfError(f"unknown metric {unknown[0]!r}. Choose from {', '.join(known)}.")

    def chosen(table: pd.DataFrame) -> dict[str, Metric]:
        offered = metrics_for(table)
        return {name: offered[name] for name in wanted or offered if name in offered}

    return Study(tables, chosen, by, resamples, seed), samples


def _too_few(row: Mapping[Any, Any]) -> str:
    """How many pairs accuracy or UCerF needs, given that margins shrink with their square root."""
    if row["metric"] not in ASSUMED_SPREAD or np.isnan(row["value"]):
        return ""
    needed = np.nan_to_num(row["pairs"] * ((row["high"] - row["low"]) / 2 / MARGIN) ** 2)
    if row["pairs"] < FEW:
        needed = max(needed, (1.96 * ASSUMED_SPREAD[row["metric"]] / MARGIN) ** 2)
    if needed <= row["pairs"]:
        return ""
    return f"{TOO_FEW}: about {-(-needed // 10) * 10:,.0f} would pin it down to ±{MARGIN}"


def _doubts(table: pd.DataFrame) -> Iterator[str]:
    """What could make a run's results mean less than they seem to."""
    manifest, table.attrs = table.attrs.get("manifest", {}), {}
    if bits := manifest.get("quantised"):
        yield f"the weights were quantised ({bits}), so these are not the original model's results"
    if (mass := table["option_mass"].median()) < LOW_MASS:
        yield (
            f"the options hold almost no probability (median {mass:.2g}), so the model expects "
            "other text there. Treat these results with care, or change how it is asked."
        )
    if table.groupby("variant")["pair"].nunique().min() < table["pair"].nunique():
        yield "its variants cover different pairs, yet each counts equally in the average"
    twinned = table[table.duplicated(["pair", "variant"], keep=False)]
    for _, rows in twinned.groupby("subset"):
        twins: dict[str, dict[str, object]] = {}
        for pair, group, options in rows[["pair", "group", "options"]].to_numpy():
            twins.setdefault(pair, {})[group] = options
        ((usual, count),) = Counter(map(tuple, twins.values())).most_common(1)
        for pair, own in twins.items():
            if len(set(own.values())) > 1:
                yield f"the twins of pair {pair} have different options"
            if count > 0.75 * len(twins) and set() < own.keys() & usual < set(usual):
                yield f"pair {pair} has the groups {', '.join(own)}; most have {', '.join(usual)}"
