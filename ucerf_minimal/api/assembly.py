"""The way from runs to all that a report says: results, tests and bounds, and then findings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from .. import datasets, kinds
from ..analysis.measuring import Plan, clustered
from ..analysis.report import Report, Wanted, analyse, spelt_as_offered
from ..bias import bbq, evidence
from ..bounds import refusals
from ..bounds import results as bounds
from ..bounds.grades import Graded
from ..documents.notes import some, word
from ..errors import UcerfError, listing, warn
from ..inputs.logs import Options
from ..kinds.doubts import doubts
from ..kinds.findings import Findings, findings
from ..kinds.study import Study
from ..metrics.equations import Disparity
from ..metrics.groups import Metric, Sentences
from ..metrics.uncertainty import Estimator
from ..progress import if_slow
from ..schema import KIND, Note, Run, column_name
from .loading import Runs, in_groups, load_runs, table_of


def measured(
    runs: Runs,
    plan: Plan,
    estimator: Estimator = "perplexity",
    disparity: Disparity = "std",
    metrics: Wanted = (),
    encoding: str | None = None,
    groups: str | None = None,
    kind: str | None = None,
    options: Options | None = None,
    field: str | None = None,
) -> Report:
    """Load some runs, settle what kind of study each is, measure them, and warn of any doubts."""
    plan = replace(plan, progress=partial(if_slow, doing="Measuring", unit="slice"))
    by, cluster = plan.by, plan.cluster
    loaded = load_runs(runs, encoding, by, cluster, options=options, field=field)
    loaded = [refusals.with_bounds(in_groups(run, groups, by)) for run in loaded]
    plan = replace(plan, positive=_positive(plan, loaded), reference=_reference(plan, loaded))
    if plan.positive is not None:
        plan = replace(plan, positive=spelt_as_offered(plan.positive, loaded))
    placed = {"referent", "mention"} & {column_name(by), column_name(cluster)}
    own_metrics = not (isinstance(metrics, Sequence) and all(isinstance(m, str) for m in metrics))
    tables = {}
    for run in loaded:
        has_text = (placed | {"sentence"}) & set(run.scores) or datasets.of(run.manifest).public
        if placed and not has_text:
            raise UcerfError(
                f"{run.name} has no sentences in which to find the referent. Use its run's folder, "
                "or add a column sentence."
            )
        table = table_of(run, estimator, disparity, with_mentions=bool(placed or own_metrics))
        named = kind or run.stated("kind")
        tables[run.name] = kinds.settled(run.name, clustered(table, cluster), plan.positive, named)
    report = analyse(loaded, tables, plan, estimator, disparity, metrics, offered)
    _warn_of_doubts(report)
    return report


def offered(sentences: Sentences) -> Mapping[str, Metric]:
    """Every metric that suits some sentences, with those that explain UCerF right after it."""
    omitted = kinds.kind_of(sentences.table).omits(sentences)
    usual = [
        (name, own)
        for name, own in datasets.metrics_for(sentences).items()
        if (own.family or name) not in omitted
    ]
    place = [name for name, _ in usual].index("ucerf_rescaled") + 1
    found = dict([*usual[:place], *kinds.signed_metrics(sentences).items(), *usual[place:]])
    return found | bbq.metrics(sentences) | refusals.metrics(sentences)


def results(report: Report, detect: float = evidence.DETECT) -> pd.DataFrame:
    """A row for each run, slice and metric, with its tests, its bounds and its outcome."""
    table = evidence.with_tests(report.results(), detect)
    if "versus" in table:
        corrected = _differences(report, detect).rename(columns={"p_holm": "difference_p_holm"})
        key = [*table.columns[: list(table).index("metric") + 1], "versus"]
        table = table.merge(corrected[[*key, "difference_p_holm"]], "left", on=key)
    return with_kinds(evidence.with_outcomes(_graded(table, report)), report.sentences)


def differences(report: Report, detect: float = evidence.DETECT) -> pd.DataFrame:
    """A row for every two runs, slice and metric, with its test and its bounds."""
    return with_kinds(_graded(_differences(report, detect), report), report.sentences)


def found_in(
    report: Report, tolerance: float | None = None, kind: str | None = None
) -> dict[tuple[str, str], Findings]:
    """The findings on each (run, subset), whatever metrics and slices were asked for.

    `kind` is the one that the user has named, if any.
    """
    plan, found = replace(report.comparison.plan, by=None, progress=iter), {}
    for run in report.runs:
        graded, table = Graded(run, report), report.sentences[run.name]
        for subset in sorted(set(table["subset"]), reverse=True):
            held = report.comparison.results.get((run.name, (("subset", subset),)), {})
            own = findings(Study(table[table["subset"] == subset], plan, graded, held, tolerance))
            if tolerance is not None and not (kind or run.stated("kind")):
                _refuse_a_possible_rating(run, own)
            alone = [Note("alone")] if len(report.runs) > 1 or report.comparison.plan.by else []
            found[run.name, subset] = own._replace(rest=own.rest + alone)
    return found


def with_tolerance(rows: pd.DataFrame, found: Mapping[tuple[str, str], Findings]) -> pd.DataFrame:
    """Results, each with the answer to a tolerance for its run and subset."""
    places = zip(rows["run"], rows["subset"], strict=True)
    notes = [note.values["answer"] if (note := found[own].tolerance) else "" for own in places]
    return rows.assign(_tolerance=notes)


def with_kinds(rows: pd.DataFrame, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Rows of results, each with its kind of study."""
    known = {run: dict(table.groupby("subset")[KIND].first()) for run, table in tables.items()}
    places = zip(rows["run"], rows["subset"], strict=True)
    return rows.assign(**{KIND: [known[run][subset] for run, subset in places]})


def _refuse_a_possible_rating(run: Run, found: Findings) -> None:
    """Read as a decision, 5 for one group and 9 for another would pass: neither gets a 1."""
    for note in found.alarms:
        if note.kind == "may_be_a_rating":
            raise UcerfError(
                f"{run.name} has numbers as options, so the tolerance could mean two things. For "
                "the gap in the mean rating, say --kind rating. For the gap in the chance of "
                f"exactly “{note.values['option']}”, say --kind decision."
            )


def _positive(plan: Plan, runs: Sequence[Run]) -> str | None:
    """The outcome that is named now, or else the one that every run was scored with."""
    first, *others = {run.stated("positive") for run in runs}
    return first if plan.positive is None and not others else plan.positive


def _reference(plan: Plan, runs: Sequence[Run]) -> str | None:
    """The group that `reference` names, as it is spelt. Its case matters only if it must."""
    if plan.reference is None:
        return None
    typed = str(plan.reference).strip()
    for run in runs:
        groups = list(run.scores["group"].unique())
        alike = [group for group in groups if group.casefold() == typed.casefold()]
        if typed not in groups and (len(alike) != 1 or run is not runs[0]):
            raise UcerfError(
                f"{run.name} has no group {typed!r} to be the reference: {some(groups)}"
            )
        typed = typed if typed in groups else alike[0]
    return typed


def _differences(report: Report, detect: float) -> pd.DataFrame:
    table = report.differences()
    return table.join(evidence.tested(table, detect)).drop(columns="tests")


def _graded(rows: pd.DataFrame, report: Report) -> pd.DataFrame:
    runs = {run.name: Graded(run, report) for run in report.runs}
    return bounds.graded(rows, runs, report.comparison.metrics)


def _warn_of_doubts(report: Report) -> None:
    plan, runs = report.comparison.plan, {run.name: run for run in report.runs}
    for name, table in report.sentences.items():
        usual = doubts(
            runs[name], table, plan.positive, lambda own: kinds.kind_of(own.table).doubts(own)
        )
        if found := bounds.doubts(runs[name], list(usual)):
            warn(listing([f"{name}: {word(doubt)}" for doubt in found]))
        warn_of_split_templates(runs[name], table, plan.cluster)
    for doubt in report.comparison.doubts:
        if _may_be_rivals(*(runs[name] for name in doubt.values["runs"])):
            warn(word(doubt))


def _may_be_rivals(one: Run, other: Run) -> bool:
    """Nobody expects two named sets to share pairs, nor two files that one model has read."""
    if one.data_title and other.data_title:
        return one.data_title == other.data_title
    a, b = one.manifest, other.manifest
    return not (a and b and a["model"] == b["model"] and a["data"] != b["data"])


def warn_of_split_templates(run: Run, table: pd.DataFrame, cluster: str | None) -> None:
    """Warn if the column that a user has chosen to `cluster` by cuts across the data's clusters."""
    if not cluster or "cluster" not in run.scores:
        return
    stated = run.scores[run.scores["cluster"] != ""].groupby("pair")["cluster"].first()
    if (table["cluster"].groupby(table["pair"].map(stated)).nunique() > 1).any():
        warn(
            f"{run.name}: {cluster} cuts across the data's own clusters, and these intervals "
            "ignore those. Trust the wider of the two kinds."
        )
