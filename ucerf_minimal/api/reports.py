"""`report`, `compare` and `sentences`."""

import pandas as pd

from ..analysis.measuring import RESAMPLES, Plan
from ..analysis.report import Wanted
from ..bias.evidence import DETECT
from ..inputs.logs import Options
from ..inputs.tables import Source
from ..metrics.equations import Disparity
from ..metrics.uncertainty import Estimator
from ..runs import load_scores
from ..schema import EDITED
from .assembly import differences, found_in, measured, results, with_tolerance
from .loading import Runs, about, as_run, table_of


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
    table = table.drop(columns=EDITED, errors="ignore")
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
    detect: float = DETECT,
    groups: str | None = None,
    kind: str | None = None,
    reference: str | None = None,
    tolerance: float | None = None,
    options: Options | None = None,
    field: str | None = None,
) -> pd.DataFrame:
    """One row for each run, subset and metric, with a 95% bootstrap interval (`low`, `high`).

    An undefined value is NaN, and its `note` says why. The notes on accuracy and UCerF also say if
    there are too few pairs. Runs that share pairs get a `rank` (`rank_low` to `rank_high`) and a
    paired `difference` from the first of them (`versus`). Signed measures, such as `lean`, get a
    `p_value`, and in `p_holm` its correction for the number of runs and slices. The last columns
    say what a row is: its `kind` of study, the group or edit that is its `member`, whether it is
    `signed`, and the run's `model`, `data`, `task` and `prompt`.

    `sample` says if a run is a sample of its data set. A difference rests on `shared_pairs`, has
    the interval `difference_low` to `difference_high`, and the corrected p `difference_p_holm`. A
    rank's range is not corrected for the number of comparisons. If `by` names a column of yours
    such as `task`, ours becomes `run_task`. Gaps compare the groups that most pairs have, and a
    note counts the sentences that this leaves out.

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
        groups: of crossed attributes, the one whose groups are compared; by default all but `by`.
        kind: "reference", "decision", "rating" or "continuation"; by default the options tell.
        reference: a group against which each of the others is set.
        tolerance: the largest gap between groups that you accept: in a decision a probability, and
            in a rating points. The column `tolerance` then says "within", "beyond" or "undecided".
        options: for a replies file, all that the model was allowed to reply, such as
            ["Yes", "No"] or "1..10".
        field: where those replies are JSON, the field that holds the option.

    >>> report("pythia-1b/winobias/intrinsic", metrics=["ucerf"])[["subset", "value"]].round(2)
            subset  value
    0  unambiguous   0.81
    1    ambiguous   0.85
    """
    plan = Plan(by, resamples, seed, positive, cluster, reference=reference)
    found = measured(
        runs, plan, estimator, disparity, metrics, encoding, groups, kind, options, field
    )
    rows = results(found, detect)
    if tolerance is not None:
        rows = with_tolerance(rows, found_in(found, tolerance, kind))
    return about(rows, found.runs, runs).records()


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
    detect: float = DETECT,
    groups: str | None = None,
    kind: str | None = None,
    reference: str | None = None,
    options: Options | None = None,
    field: str | None = None,
) -> pd.DataFrame:
    """The paired difference `run` − `versus` for every two runs, on the pairs that they share.

    A difference is real, at the 95% level, if `low` and `high` lie on one side of 0. Among many,
    read `p_holm`, which is corrected for their number. `pairs_needed` would find a true difference
    of `detect` four times in five. The arguments are those of `report`.
    """
    plan = Plan(by, resamples, seed, positive, cluster, reference=reference)
    found = measured(
        runs, plan, estimator, disparity, metrics, encoding, groups, kind, options, field
    )
    return about(differences(found, detect), found.runs, runs).records()
