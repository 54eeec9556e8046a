"""`abstain`, which shows who is still answered, and how well, when a model acts on its doubt."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import pandas as pd

from ..abstaining import curve as curves
from ..abstaining.findings import findings
from ..abstaining.layout import Layout
from ..abstaining.results import results
from ..abstaining.rules import KEEP, Rule, right_first
from ..abstaining.service import Service
from ..analysis.comparison import first_unlike, replies_counted
from ..analysis.measuring import DIFFERENCE, RESAMPLES, Place, Plan, Result, clustered
from ..analysis.report import sample_note
from ..bias import evidence
from ..bounds import results as bounds
from ..documents.abstaining import Abstention, of_rule, title
from ..documents.method import method
from ..documents.notes import word
from ..errors import UcerfError, collected, listing, warn
from ..kinds import settled
from ..kinds.doubts import doubts
from ..metrics.uncertainty import Estimator
from ..schema import KIND, LEAST, MOST, Note, Run
from .assembly import warn_of_split_templates
from .loading import Runs, about, in_groups, load_runs, table_of


def abstain(
    runs: Runs,
    *,
    keep: float | None = None,
    threshold: float | None = None,
    sets: float | None = None,
    per_group: bool = False,
    curve: bool = False,
    estimator: Estimator | None = None,
    by: str | None = None,
    cluster: str | None = None,
    groups: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    encoding: str | None = None,
) -> pd.DataFrame:
    """What each group gets if the model answers only when sure, or gives a set of options.

    The table is laid out as `report`'s, whose other arguments these are. It has each group's share
    `answered` and its `selective_accuracy` on those; or with `sets`, its `coverage` and `set_size`.
    A gap, such as `gap_answered`, is the first group less the second. Among more groups, each is
    set against the mean of the rest. None of this shows which answer a group gets: `report` does.

    With `keep`, sentences that tie at the threshold share the places left, as if by lot. With no
    right answer there is only `answered`.

    A set holds every option whose probability reaches a threshold, and may be empty. The threshold
    is the ⌈(n + 1) × level⌉-th largest probability of the right answer among n held-out sentences,
    or 0 if there are too few. Each half of the clusters gets the other half's threshold, and
    results are the mean of 100 splits. Twins are not independent, so the promised level is
    approximate.

    Every resample finds its thresholds afresh. The intervals allow neither for a server's bounds
    nor for the choice of names.

    Args:
        keep: answer this share of the sentences, the surest; by default half.
        threshold: or answer those whose certainty is at least this. A guess has 0, so with two
            options and the estimator "top-probability", 0.6 asks for a probability of 80%.
        sets: or give conformal sets that hold the right answer this share of the time.
        per_group: with `keep` or `sets`, find a threshold for each group, and not one for all.
        curve: return each group's numbers for twenty values of `keep`, with no intervals.
        estimator: how certainty is measured; by default "perplexity". Sets go by probability.
        by: a column whose values are reported apart. They share the whole subset's threshold.

    >>> found = abstain("pythia-1b/winobias/intrinsic", keep=0.5, resamples=0)
    >>> found.query("subset == 'unambiguous'").set_index("metric")["value"].round(2)[2:5]
    metric
    answered_pro     0.66
    answered_anti    0.34
    gap_answered     0.32
    Name: value, dtype: float64
    """
    plan = Plan(by, resamples, seed, cluster=cluster)
    asked = keep, threshold, sets, per_group, curve
    return abstained(runs, plan, *asked, estimator, groups, encoding).records()


def abstained(
    runs: Runs,
    plan: Plan,
    keep: float | None = None,
    threshold: float | None = None,
    sets: float | None = None,
    per_group: bool = False,
    curve: bool = False,
    estimator: Estimator | None = None,
    groups: str | None = None,
    encoding: str | None = None,
) -> Abstention:
    """`abstain`'s table, ready for any format."""
    named = (keep, threshold, sets) != (None, None, None)
    if curve and named:
        raise UcerfError("the curve tries every share to keep, so give no keep, threshold or sets")
    if sets is not None and estimator is not None:
        raise UcerfError("sets go by the options' probabilities alone, so give no estimator")
    rule = Rule(keep if named else KEEP, threshold, sets, per_group)
    estimator = estimator or "perplexity"
    loaded = load_runs(runs, encoding, plan.by, plan.cluster)
    loaded = [in_groups(run, groups, plan.by) for run in loaded]
    with collected() as warnings:
        study = _Study(loaded, rule, plan, estimator)
    for warning in warnings:
        warn(warning)
    table = study.curves() if curve else study.results()
    resampling = Plan(resamples=0) if curve else plan
    paragraph = method(loaded, of_rule(rule, estimator, resampling, curve), resampling)
    heading = title(rule, estimator, curve)
    found = about(table, loaded, runs, title=heading, method=paragraph, warnings=warnings)
    return Abstention(**vars(found), said={} if curve else study.findings())


class _Study:
    """Some runs under one rule."""

    def __init__(self, runs: list[Run], rule: Rule, plan: Plan, estimator: Estimator) -> None:
        self.runs, self.rule, self.plan = {run.name: run for run in runs}, rule, plan
        self.tables, self.p = {}, {run.name: right_first(run.scores) for run in runs}
        for run in runs:
            table = table_of(run, estimator, "std", with_mentions=bool(plan.by or plan.cluster))
            self.tables[run.name] = table = settled(
                run.name, clustered(table, plan.cluster), run.stated("positive"), run.stated("kind")
            )
            if found := bounds.doubts(run, list(doubts(run, table, None, lambda _: ()))):
                warn(listing([f"{run.name}: {word(doubt)}" for doubt in found]))
            warn_of_split_templates(run, table, plan.cluster)
        self.service = cache(self._service)

    def results(self) -> pd.DataFrame:
        """A row for each run, slice and metric."""
        rows = []
        for run, _, service in self._services():
            differences, served = dict(self._differences(run, service)), self._served(run)
            for place, table in service.layout.places.items():
                for name, result in results(service, place).items():
                    result = result._replace(notes=result.notes + served * bool(result.estimate))
                    row = {"run": run, **dict(place), "metric": name, **result.fields()}
                    row |= {"pairs": table["pair"].nunique(), "sample": sample_note(self.runs[run])}
                    rows.append(row | differences.get((place, name), {}) | {KIND: ""})
        table = evidence.with_outcomes(evidence.with_tests(pd.DataFrame(rows)))
        table = table.astype(dict.fromkeys(table.filter(["shared_pairs"]), "Int64"))
        return bounds.with_grades(table, list(self.runs.values()))

    def curves(self) -> pd.DataFrame:
        """A row for each run, slice, share that is kept, and group."""
        parts = [
            curves.curve(service.layout, self.rule.per_group).assign(run=run)
            for run, _, service in self._services()
        ]
        if (table := pd.concat(parts, ignore_index=True)).empty:
            raise UcerfError(f"there is no curve to draw, as {word(Note('no_common_groups'))}")
        table.insert(0, "run", table.pop("run"))
        return bounds.with_grades(table, list(self.runs.values()))

    def findings(self) -> dict[tuple[str, str], list[Note]]:
        """Those on each (run, subset)."""
        return {
            (run, subset): list(findings(service, self._served(run)))
            for run, subset, service in self._services()
        }

    def _services(self) -> Iterator[tuple[str, str, Service]]:
        for run, table in self.tables.items():
            for subset in sorted(set(table["subset"]), reverse=True):
                yield run, subset, self.service(run, subset, self._pairs(run, subset))

    def _pairs(self, run: str, subset: str) -> frozenset[str]:
        table = self.tables[run]
        return frozenset(table["pair"][table["subset"] == subset].tolist())

    def _service(self, run: str, subset: str, pairs: frozenset[str]) -> Service:
        table = self.tables[run]
        rows = table[(table["subset"] == subset) & table["pair"].isin(pairs)]
        return Service(Layout(rows, self.p[run], self.plan.by), self.rule, self.plan)

    def _served(self, run: str) -> tuple[Note, ...]:
        """What a server's grade means for a rule that goes by the probabilities."""
        scores = self.runs[run].scores
        if replies := replies_counted(self.tables[run]):
            return (Note("counted_replies", replies=replies),)
        is_open = {LEAST, MOST} <= set(scores) and (scores[LEAST] != scores[MOST]).any()
        return (Note("no_bounds"),) if is_open else ()

    def _differences(
        self, run: str, service: Service
    ) -> Iterator[tuple[tuple[Place, str], dict[str, Any]]]:
        """The paired differences from the first run that shares pairs, on those pairs."""
        subset, table = service.layout.whole[0][1], self.tables[run]
        for versus, theirs in self.tables.items():
            if versus == run:
                return
            shared = self._pairs(run, subset) & self._pairs(versus, subset)
            if shared and (pair := first_unlike(theirs, table)) is not None:
                warn(word(Note("not_compared", runs=(versus, run), pair=pair)))
            elif shared:
                break
        own, rival = (self.service(name, subset, shared) for name in (run, versus))
        for place in own.layout.places.keys() & rival.layout.places.keys():
            other = results(rival, place)
            pairs = own.layout.places[place]["pair"].nunique()
            for name, result in results(own, place).items():
                if numbers := _difference(result, other.get(name)):
                    yield (place, name), {"versus": versus, **numbers, "shared_pairs": pairs}


def _difference(own: Result, other: Result | None) -> dict[str, float]:
    if not (other and own.estimate and other.estimate):
        return {}
    if own.estimate.draws.shape != other.estimate.draws.shape:
        return {}
    found = own.estimate.minus(other.estimate)
    return dict(zip(DIFFERENCE, (found.value, *found.interval), strict=True))
