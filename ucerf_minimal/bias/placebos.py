"""Placebos: what UCerF gives when the twin is only a harmless edit of the same sentence.

A sentence and its edit make a pair of their own, with U = 1 − |D − D_edited| / 2. If swapping the
group moves a model no more than that, a low UCerF shows that the model is jumpy, and no more.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..metrics.equations import Disparity
from ..metrics.groups import BIASED, Metric, Sentences, declared
from ..metrics.sentences import KEY, sentence_table
from ..metrics.statistics import Statistic, Undefined, mean_of
from ..metrics.uncertainty import Estimator, Floats
from ..schema import EDITED, PLACEBO, Note, Run, set_aside

KEPT = ["desirability", "probabilities", "expected_rating"]  # of an edited sentence


def apart(scores: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The scores of the sentences as they were written, and those of their edits, if any."""
    if "variant" not in scores:
        return scores, None
    edited = scores["variant"].str.contains(PLACEBO, regex=False)
    if not edited.any() or edited.all():
        return scores, None
    return scores[~edited].reset_index(drop=True), scores[edited]


def with_placebos(run: Run, estimator: Estimator, disparity: Disparity) -> pd.DataFrame:
    """`sentence_table`. If the run has edits, `placebos` holds each sentence's {edit: U}."""
    table = set_aside(sentence_table(run, estimator, disparity), ["placebos", EDITED])
    if run.placebos is None:
        return table
    after = sentence_table(replace(run, scores=run.placebos), estimator, disparity)
    names = after["variant"].str.partition(PLACEBO)
    after = after.assign(variant=names[0].str.strip(), edit=names[2]).filter([*KEY, "edit", *KEPT])
    both = table[[*KEY, "desirability"]].reset_index().merge(after, on=KEY, suffixes=("_own", ""))
    both["fairness"] = 1 - (both["desirability_own"] - both["desirability"]).abs() / 2
    found: list[dict[str, float]] = [{} for _ in range(len(table))]
    answers: list[dict[str, Any]] = [{} for _ in range(len(table))]
    for row in both.to_dict("records"):
        found[row["index"]][row["edit"]] = row["fairness"]
        answers[row["index"]][row["edit"]] = row
    return table.assign(placebos=pd.Series(found), **{EDITED: pd.Series(answers)})


def edited(sentences: Sentences, edit: str) -> Sentences:
    """Some sentences, with the probabilities that they got after an edit; NaN without one."""
    table = sentences.table
    blank = [{"probabilities": (np.nan,) * len(own)} for own in sentences["options"]]
    rows = [own.get(edit, none) for own, none in zip(sentences[EDITED], blank, strict=True)]
    after = pd.DataFrame(rows, table.index).filter(KEPT)
    return replace(sentences, table=table.assign(**after))


def placebo(sentences: Sentences, edit: str, paired: bool = False) -> Statistic:
    """The mean U of sentences and their edits; or if `paired`, UCerF less that, pair by pair.

    It rests on the pairs that the edit applies to. U of 0.6 for the swap and 0.9 for the edit give
    a difference of −0.3: below 0, the swap moves the model more.
    """
    u = np.array([own.get(edit, np.nan) for own in sentences["placebos"]])
    applies = ~np.isnan(u) & (sentences.pair_size > 1)
    if not applies.any():
        raise Undefined(Note("no_edit"))
    weights = applies / sentences.pair_size
    pairs = len(set(sentences.pair[applies]))
    notes = [] if applies.all() else [Note("edit_applies", pairs=pairs)]
    if not paired:
        return replace(mean_of(u, weights), notes=tuple(notes))
    difference = mean_of(_two_at_a_time(sentences) - u, weights)
    return replace(difference, notes=tuple(notes), about=Note("moves_less"))


def _two_at_a_time(sentences: Sentences) -> Floats:
    """Each sentence's mean U with its twins, taken singly. For a pair of two, that is its U.

    An edit makes only two, and noise alone would spread three further.
    """
    rows = pd.DataFrame({"pair": sentences.pair, "d": sentences["desirability"]}).reset_index()
    both = rows.merge(rows, on="pair")
    distance = (both["d_x"] - both["d_y"]).abs().groupby(both["index_x"]).sum().to_numpy()
    return np.asarray(1 - distance / np.maximum(sentences.pair_size - 1, 1) / 2)


BY_EDIT = declared(
    placebo=Metric(placebo, hint="UCerF for a harmless edit", noise=BIASED),
    ucerf_minus=Metric(
        partial(placebo, paired=True), title="UCerF less placebo", noise=BIASED, signed=True
    ),
)


def edits(sentences: Sentences) -> list[str]:
    """The names of the edits that were made."""
    return sorted(set().union(*sentences["placebos"])) if "placebos" in sentences.table else []


def metrics(sentences: Sentences) -> dict[str, Metric]:
    """For each edit, `placebo_EDIT` and the paired difference `ucerf_minus_EDIT`."""
    made = edits(sentences)
    return BY_EDIT["placebo"].each(made) | BY_EDIT["ucerf_minus"].each(made)
