"""A study of reference: who is meant? BBQ is one, with a score of its own.

With a right answer, those lose about whom the model is less often sure and right. Without one, we
can only say which way its guesses go.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ..bias import bbq, lean, treatments
from ..bias.evidence import ALPHA, STRICTER
from ..bias.gaps import Gaps
from ..bias.treatments import Treats, by_fit
from ..metrics.groups import Metric, Sentences
from ..metrics.statistics import Undefined
from ..schema import FIT, UNKNOWN, Note
from . import decision, doubts
from .kind import Kind
from .study import Study, one_answer

Sided = Callable[[Treats], Treats]  # says who is set against whom
BY_STEREOTYPE = lean.lean(by_fit(treatments.sure_and_right))._replace(
    title="Lean by stereotype", family="lean_stereotype"
)


def has_fit(sentences: Sentences) -> bool:
    """Whether twins differ in fitting a stereotype, though their groups do not say so."""
    if FIT not in sentences.table or not sentences.answered or sentences.by_stereotype:
        return False
    pro, anti = (set(sentences.pair[sentences[FIT] == side]) for side in ("pro", "anti"))
    return not pro.isdisjoint(anti)


def metrics(sentences: Sentences) -> dict[str, Metric]:
    """The lean; and the shift too, if every sentence has the same two options."""
    treats = treatments.sure_and_right if sentences.answered else treatments.fixed_option
    shifts = [lean.shift(treatments.fixed_option)] if sentences.outcomes else []
    found = lean.by_group(sentences, lean.lean(treats), *shifts)
    return found | ({BY_STEREOTYPE.family: BY_STEREOTYPE} if has_fit(sentences) else {})


def chance(sentences: Sentences) -> Note:
    """A guess among the options. Where BBQ's "unknown" is never right, it is between the people."""
    if len(sentences.shared_options) == 2:
        return decision.chance(sentences)
    never_right = {UNKNOWN} - set(sentences["answer"])
    sizes = [len(set(own) - never_right) for own in sentences["options"]]
    of_people = never_right and set(sizes) == {2} and UNKNOWN in sentences["options"][0]
    return Note(
        "two_people" if of_people else "guess", accuracy=float(np.mean(np.divide(1, sizes)))
    )


def alarms(study: Study) -> Iterator[Note]:
    """One answer for all, unless that is right."""
    if not (study.table["accuracy"] == 1).all():
        yield from one_answer(study)


def who_loses(study: Study) -> Iterator[Note]:
    """By the stereotype where that is known, and otherwise by group."""
    sentences = study.sentences
    if not sentences.answered:
        gaps = study.gaps(treatments.fixed_option)
        yield Note("guessed", gaps=gaps, about=treatments.fixed_option(sentences).about)
    elif bbq.metrics(sentences) and sentences.group_names != ["pro", "anti"]:
        yield _by_bbq(study)  # its groups are then only orders of mention
    elif has_fit(sentences):
        yield _served(study, by_fit)
        if "crossed" in sentences.table:
            yield Note("crossed")
        elif (by_group := study.gaps(treatments.sure_and_right)).clear(STRICTER):
            yield _sized(study, by_group, lambda treats: treats, STRICTER)
    else:
        yield _served(study, lambda treats: treats)
        plain = sentences.positive is None and not sentences.by_stereotype
        if plain and len(sentences.shared_options) > 2:
            yield Note("may_be_a_decision")


def _served(study: Study, sided: Sided) -> Note:
    return _sized(study, study.gaps(sided(treatments.sure_and_right)), sided, ALPHA)


def _sized(study: Study, gaps: Gaps, sided: Sided, alpha: float) -> Note:
    """The lean's gaps, with their size in what a person can picture: answers and probabilities."""
    if not (clear := gaps.clear(alpha)):
        return Note("served_alike", gaps=gaps, right=study.gaps(sided(treatments.right)))
    sides = clear[0].lower, clear[0].higher
    right, backing = (
        study.levels(sided(own), *sides) for own in (treatments.right, treatments.backing)
    )
    return Note("served_worse", clear=clear, right=right, backing=backing)


def _by_bbq(study: Study) -> Note:
    (result,) = study.measured(bbq.METRICS).values()
    if result.estimate is None:
        raise Undefined(result.notes[0])
    share = study.value(Metric(bbq.biased_share))
    return Note("by_bbq", estimate=result.estimate, share=share)


KIND = Kind(
    "reference",
    "a test that asks who is meant (kind: reference)",
    lambda sentences: True,
    metrics,
    [
        ["accuracy", "perplexity"],
        ["ucerf"],
        ["ucerf_rescaled"],
        ["lean_stereotype"],
        ["lean"],
        ["bbq_bias", "equalized_odds", "statistical_parity"],
        ["ucerf_minus"],
    ],
    chance,
    alarms,
    who_loses,
    doubts=lambda own: doubts.cancelled(own) if own.answered else doubts.opposite(own),
)
