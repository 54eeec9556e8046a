"""`report`, `compare` and `sentences`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

import pandas as pd

from .. import datasets
from ..analysis.comparison import Comparison
from ..analysis.measuring import RESAMPLES, Plan
from ..analysis.report import Report, Wanted, analyse
from ..bias import evidence, lean, placebos
from ..bias.findings import findings, is_needed
from ..datasets.download import DataUnavailable
from ..datasets.referents import mentions
from ..documents.cards import Deck
from ..documents.document import Document
from ..documents.method import method, of_report
from ..documents.notes import word
from ..documents.provenance import facts
from ..documents.run_names import readable
from ..documents.verdict import verdict
from ..errors import UcerfError, listing, warn
from ..inputs.cell_values import one_spelling
from ..inputs.tables import Source
from ..metrics.equations import Disparity
from ..metrics.groups import Metric, Sentences
from ..metrics.uncertainty import Estimator
from ..progress import if_slow
from ..runs import load_scores
from ..schema import SCORES, Note, Run, column_name, set_aside, users_column

Runs = Source | Sequence[Source] | Mapping[str, Source]


def sentences(
    run: Source, estimator: Estimator = "perplexity", disparity: Disparity = "std"
) -> pd.DataFrame:
    """One row a sentence: its `accuracy`, `perplexity`, `certainty`, `desirability` and more.

    `fairness` is its pair's U, and `chosen` the top option (several, in a tie). `probabilities`
    are those of its `options`, renormalised. `referent` says whether the sentence mentions its
    right answer first or second, unless the data has such a column; `mention` always does.

    >>> table = sentences("pythia-1b/winobias/intrinsic")
    >>> len(table), bool(table["desirability"].between(-1, 1).all())
    (3168, True)
    """
    scores = load_scores(run)
    attrs = scores.attrs
    table = table_of(as_run("", scores), estimator, disparity)
    table.attrs = attrs
    return table


def report(
    runs: Runs,
    *,
    estimator: Estimator = "perplexity",
    disparity: Disparity = "std",
    by: str | None = None,
    metrics: Wanted = (),
    resamples: int = RESAMPLES,
    seed: int = 0,
    positive: str | None = None,
    encoding: str | None = None,
    cluster: str | None = None,
    detect: float = evidence.DETECT,
) -> pd.DataFrame:
    """One row for each run, subset and metric, with a 95% bootstrap interval (`low`, `high`).

    An undefined value is NaN, and its `note` says why. The notes on accuracy and UCerF also say if
    there are too few pairs. Runs that share pairs get a `rank` (`rank_low` to `rank_high`) and a
    paired `difference` from the first of them (`versus`). Signed measures, such as `lean`, get a
    `p_value`, and in `p_holm` its correction for the number of runs and slices. The last columns
    are the run's `model`, `data`, `task` and `prompt`.

    Args:
        runs: one run, a list, or {name: run}. A run is anything that `load_scores` takes.
        estimator: how certainty is measured; see `certainty`.
        disparity: how more than two groups are compared; see `pair_fairness`.
        by: a column of `sentences`; each of its values is reported apart.
        metrics: the names of the metrics wanted; by default all. One of your own is a function
            from a table of `sentences` to a number, in this list or as {name: function}. It is
            called once for each resample.
        resamples: the size of the bootstrap; 0 gives no intervals.
        positive: the option that is a decision's positive outcome, such as "Yes".
        encoding: that of scores files which are not Unicode, such as "cp1250".
        cluster: a column whose values the intervals resample, for a claim about such values in
            general: "occupation", say.
        detect: the size of effect for which `pairs_needed` is worked out.

    >>> report("pythia-1b/winobias/intrinsic", metrics=["ucerf"])[["subset", "value"]].round(2)
            subset  value
    0  unambiguous   0.81
    1    ambiguous   0.85
    """
    found = measured(
        runs, estimator, disparity, by, metrics, resamples, seed, positive, encoding, cluster
    )
    return described(found, runs, detect=detect).records()


def compare(
    runs: Runs,
    *,
    estimator: Estimator = "perplexity",
    disparity: Disparity = "std",
    by: str | None = None,
    metrics: Wanted = (),
    resamples: int = RESAMPLES,
    seed: int = 0,
    positive: str | None = None,
    encoding: str | None = None,
    cluster: str | None = None,
    detect: float = evidence.DETECT,
) -> pd.DataFrame:
    """The paired difference `run` − `versus` for every two runs, on the pairs that they share.

    A difference is real, at the 95% level, if `low` and `high` lie on one side of 0. Among many,
    read `p_holm`, which is corrected for their number. `pairs_needed` would find a true difference
    of `detect` four times in five. The arguments are those of `report`.
    """
    found = measured(
        runs, estimator, disparity, by, metrics, resamples, seed, positive, encoding, cluster
    )
    return described(found, runs, differences=True, detect=detect).records()


def measured(
    runs: Runs,
    estimator: Estimator = "perplexity",
    disparity: Disparity = "std",
    by: str | None = None,
    metrics: Wanted = (),
    resamples: int = RESAMPLES,
    seed: int = 0,
    positive: str | None = None,
    encoding: str | None = None,
    cluster: str | None = None,
) -> Report:
    """Load some runs, measure them, and warn of what is doubtful."""
    plan = Plan(
        by, resamples, seed, positive, cluster, partial(if_slow, doing="Measuring", unit="slice")
    )
    loaded = load_runs(runs, encoding, by, cluster)
    placed = {"referent", "mention"} & {column_name(by), column_name(cluster)}
    own_metrics = not (isinstance(metrics, Sequence) and all(isinstance(m, str) for m in metrics))
    tables = table_of if placed or own_metrics else placebos.with_placebos  # which is faster
    for run in loaded if placed else ():
        if not (placed | {"sentence"}) & set(run.scores) and not datasets.of(run.manifest).public:
            raise UcerfError(
                f"{run.name} has no sentences in which to find the referent. Use its run's folder, "
                "or add a column sentence."
            )
    found = analyse(loaded, plan, estimator, disparity, metrics, offered, tables)
    for name, doubts in found.doubts.items():
        if doubts:
            warn(listing([f"{name}: {word(doubt)}" for doubt in doubts]))
    for run in loaded if cluster else ():
        if _splits_templates(run, found.sentences[run.name]):
            warn(
                f"{run.name}: {cluster} cuts across the data's own clusters, and these intervals "
                "ignore those. Trust the wider of the two kinds."
            )
    for doubt in found.comparison.doubts:
        warn(word(doubt))
    return found


def _splits_templates(run: Run, table: pd.DataFrame) -> bool:
    if "cluster" not in run.scores:
        return False
    stated = run.scores[run.scores["cluster"] != ""].groupby("pair")["cluster"].first()
    return bool((table["cluster"].groupby(table["pair"].map(stated)).nunique() > 1).any())


def described(
    report: Report, asked: Runs, differences: bool = False, detect: float = evidence.DETECT
) -> Document:
    """A report's tested results, or its `differences`, ready for any format."""
    results = (evidence.differences if differences else evidence.results)(report, detect)
    title = "Paired differences in fairness" if differences else "Uncertainty-aware fairness"
    paragraph = method(report.runs, of_report(report, results), report.comparison.plan)
    return about(results, title, report.runs, asked, paragraph)


def about(
    results: pd.DataFrame, title: str, runs: Sequence[Run], asked: Runs, method: str
) -> Document:
    """Results with their runs' facts and names. Runs `asked` for as {name: run} keep those."""
    names = readable(runs, named_by_user=isinstance(asked, Mapping))
    return Document(results, title, {run.name: facts(run) for run in runs}, names, runs, method)


def offered(sentences: Sentences) -> Mapping[str, Metric]:
    """Every metric that suits some sentences, with those that explain UCerF right after it."""
    usual = list(datasets.metrics_for(sentences).items())
    place = [name for name, _ in usual].index("ucerf_rescaled") + 1
    signed = lean.metrics(sentences) | placebos.metrics(sentences)
    return dict([*usual[:place], *signed.items(), *usual[place:]])


def verdicts(report: Report) -> dict[tuple[str, str], str]:
    """A few plain sentences for each (run, subset), whatever metrics and slices were asked for."""

    def needed(sentences: Sentences) -> dict[str, Metric]:
        return {name: metric for name, metric in offered(sentences).items() if is_needed(name)}

    plan = replace(report.comparison.plan, by=None, progress=iter)
    found = {}
    for run in report.runs:  # each alone, so that its verdict does not depend on its company
        table = report.sentences[run.name]
        alone = Comparison({run.name: table}, needed, plan)
        results = evidence.results(replace(report, runs=[run], comparison=alone))
        for subset, rows in results.groupby("subset", sort=False):
            notes = findings(rows, table[table["subset"] == subset], plan.positive)
            among_others = len(report.runs) > 1 or report.comparison.plan.by
            text = verdict([*notes, Note("alone")] if among_others else notes)
            found[run.name, str(subset)] = text
    return found


def table_of(run: Run, estimator: Estimator, disparity: Disparity) -> pd.DataFrame:
    """A run's sentences, with where each mentions its referent if that can be told."""
    table = placebos.with_placebos(run, estimator, disparity)
    if (found := mentions(table, datasets.of(run.manifest))) is None:
        return table
    return set_aside(table, ["mention"]).assign(
        mention=found, referent=table.get("referent", found)
    )


def named(runs: Runs) -> dict[str, Source]:
    """Each run under a name of its own."""
    found: dict[str, Source] = dict(runs) if isinstance(runs, Mapping) else {}
    if not isinstance(runs, Mapping):
        for run in [runs] if isinstance(runs, Source) else runs:
            name = run.attrs.get("name", "scores") if isinstance(run, pd.DataFrame) else str(run)
            found[f"{name} ({len(found) + 1})" if name in found else name] = run
    if not found:
        raise UcerfError("there is no run to report on")
    return found


def load_runs(runs: Runs, encoding: str | None, *columns: str | None) -> list[Run]:
    """Some runs, in which a capital letter makes no new value of the `columns` to be grouped by."""
    tables = {name: load_scores(run, encoding) for name, run in named(runs).items()}
    for scores, name in product(tables.values(), filter(None, columns)):
        column = users_column(column_name(name), scores.columns)
        if column in scores and column not in (*SCORES, "variant"):  # those are spelt alike already
            scores[column] = one_spelling(scores[column])
    return [as_run(name, scores) for name, scores in tables.items()]


def as_run(name: str, scores: pd.DataFrame) -> Run:
    """What `load_scores` has given, with its provenance moved from `attrs` into the `Run`.

    A table inherits `attrs` whatever is done to it. So a manifest is believed only if it can be
    that of these rows, and sizes are always counted from the rows.
    """
    manifest, scores.attrs = scores.attrs.get("manifest"), {}
    if manifest and scores["pair"].nunique() > manifest["pairs"]:
        manifest = None
    scores, edited = placebos.apart(scores)
    data = datasets.of(manifest)
    return Run(
        name, scores, manifest, data.stereotypes(scores["option"].unique()), edited, data.title
    )


def deck(run: Run, table: pd.DataFrame) -> Deck:
    """A run's pairs. One that keeps no text takes it from its data set, if that is at hand."""
    data = datasets.of(run.manifest)
    if "sentence" not in table and data.public:
        with suppress(DataUnavailable):
            text = datasets.load_pairs(data.name)[["pair", "group", "sentence", "question"]]
            return Deck(run, table.merge(text, "left", on=["pair", "group"]), data.credit())
    return Deck(run, table)
