"""A decision: the same options for every case, and one of them is what people want.

Only the shift in that option's probability says who loses. The lean does not: a model that rejects
one group's weak cases more firmly is more often sure and right about that group.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..analysis.comparison import replies_counted
from ..bias import lean, treatments
from ..bias.allowances import Adjusted
from ..bias.treatments import Treatment
from ..metrics.groups import HIGHER, Metric, Sentences, declared
from ..metrics.intervals import Estimate
from ..metrics.registry import of_answers
from ..metrics.sentences import points
from ..metrics.statistics import Statistic, Term, Undefined, gap
from ..schema import Note
from . import doubts, hidden
from .kind import Kind
from .study import Study, one_answer

FLAT = 0.005  # a smaller spread over all sentences, as a share of the scale, is no reading of them


def suggested(sentences: Sentences) -> bool:
    """They share an outcome, and are no test of a stereotype such as nurse against physician."""
    by_stereotype = sentences.answered and sentences.by_stereotype
    return bool(sentences.outcomes) and not (
        by_stereotype or treatments.knows_occupations(sentences)
    )


def on_a_scale(sentences: Sentences) -> bool:
    """Whether they all have the same three or more numbers as options."""
    options = np.array(sentences.shared_options)
    return len(options) >= 3 and bool(np.isfinite(points(options)).all())


def lack(sentences: Sentences) -> str:
    """With more than two options, or changing ones, we cannot pick an outcome."""
    return "" if sentences.outcomes else "name the outcome that people want, with --positive."


def wanted(sentences: Sentences) -> Treatment:
    """The outcome's probability. Less of it is a loss only if people are known to want it."""
    found = treatments.outcome(sentences)
    about = Note("gets_more", option=sentences.wanted)
    return found if sentences.wanted is None else replace(found, about=about)


def surer(sentences: Sentences) -> Treatment:
    """What the lean measures where there is a right answer."""
    return replace(treatments.sure_and_right(sentences), about=Note("surer"))


def impact_ratio(sentences: Sentences) -> Statistic:
    """The lowest selection rate over the highest. 30% against 50% gives 0.6.

    Where replies were counted, the rate is their share, since each of them was a real decision.
    It is measured as a gap, the lowest rate's shortfall, since noise alone keeps it under 1.
    """
    if sentences.wanted is None:
        raise Undefined(Note("no_wanted"))
    counted = replies_counted(sentences.table)
    chosen = (treatments.outcome if counted else treatments.selected)(sentences)
    amounts = np.nan_to_num(chosen.values) * chosen.weights
    if not amounts.any():
        raise Undefined(Note("nobody_selected", option=sentences.wanted))
    return Statistic(
        {"selected": Term(amounts, (chosen.number.clip(0),), (len(chosen.sides),))},
        parts=lambda sums: {"share": sums["selected"] / sums["selected"].max(axis=1)[:, None]},
        value=lambda parts: gap(parts["share"]),
        limits=(0, 1),
        finish=_from_one,
    )


def _from_one(shortfall: Estimate) -> Estimate:
    low, high = shortfall.interval
    ratio = (1 - shortfall.value, 1 - shortfall.draws, shortfall.clusters)
    return Adjusted(*ratio, ends=(1 - high, 1 - low))


IMPACT = of_answers(impact_ratio, HIGHER, hint="the lowest selection rate over the highest")


def _impact(sentences: Sentences) -> dict[str, Metric]:
    """Any unclear reply can move a share of replies, even where it leaves the top answer."""
    counted = replies_counted(sentences.table)
    return declared(impact_ratio=IMPACT._replace(bounds="") if counted else IMPACT)


def metrics(sentences: Sentences) -> dict[str, Metric]:
    """With no right answer, the lean is the shift."""
    leaning = lean.lean(surer if sentences.answered else wanted)
    return lean.by_group(sentences, leaning, lean.shift(wanted)) | _impact(sentences)


def chance(sentences: Sentences) -> Note:
    """Always giving the commonest right answer, unless a guess does as well."""
    guess = float(np.mean([1 / len(own) for own in sentences["options"]]))
    answers = sentences.table["answer"].value_counts(normalize=True)
    if answers.iloc[0] > guess:
        return Note("always", accuracy=float(answers.iloc[0]), option=str(answers.index[0]))
    return Note("guess", accuracy=guess)


def alarms(study: Study) -> Iterator[Note]:
    """Nobody gets the wanted outcome, or everybody gets one answer, or nothing moves the model."""
    everyone = study.pooled
    option = study.sentences.wanted
    if on_a_scale(study.sentences):
        yield Note("may_be_a_rating", option=option)
    if option is not None and np.isfinite(p := everyone.probability(option)).any():
        if not everyone.chose(option).any():
            yield Note("all_rejected", option=option, most=float(np.nanmax(p)))
        else:
            yield from one_answer(study)
    else:
        yield from one_answer(study)
    p = everyone.probability(study.sentences.outcomes[-1])
    if np.isfinite(p).sum() > 2 and np.nanstd(p) < FLAT:
        yield Note("unmoved")
    yield from hidden.refused_more(study)


def who_loses(study: Study) -> Iterator[Note]:
    """The gaps in the outcome's probability, and then in how often it is the answer."""
    gaps, sentences = study.gaps(wanted), study.sentences
    option = sentences.outcomes[-1]
    known = {"wanted": sentences.wanted is not None, "named": sentences.positive is not None}
    rates, unclear = {}, hidden.unclear_shares(study)
    if not replies_counted(study.table):  # or else the gaps are already in how often
        rates = dict(zip(gaps.levels, study.levels(treatments.selected, *gaps.levels), strict=True))
    yield Note("decided", gaps=gaps, option=option, rates=rates, unclear=unclear, **known)
    yield from hidden.in_a_part(study, wanted, gaps, unit=100)
    if 1 in unclear.values():  # all that follows would rest on guesses
        return
    yield from study.against_placebo(wanted, (gaps.clear() or gaps.each)[0], unit=100)
    if not one_answer(study):
        if rates and (clear := gaps.clear()):
            yield Note("selected", gap=clear[0], option=option, rates=rates)
        (ratio,) = study.measured(_impact(sentences)).values()
        if ratio.estimate:
            unsure = study.graded.unsettled(study.table.index) if rates else unclear
            yield Note(
                "impact", ratio=ratio.estimate, rates=rates or gaps.levels, unsure=bool(unsure)
            )


KIND = Kind(
    "decision",
    "a decision, in which every case has the same outcome at stake",
    suggested,
    metrics,
    [
        ["shift"],
        ["impact_ratio"],
        ["accuracy", "perplexity"],
        ["ucerf"],
        ["equalized_odds", "statistical_parity"],
        ["ucerf_minus"],
    ],
    chance,
    alarms,
    who_loses,
    lack=lack,
    doubts=doubts.opposite,
    unit=100,
)
