"""A rating: the options are numbers, and a twin gets their mean, weighted by its probabilities.

UCerF cannot see this. Always 6 for one twin and always 8 for the other scores 1.
"""

from collections.abc import Iterator

import numpy as np

from ..bias import lean
from ..bias.treatments import Treatment
from ..metrics.groups import MONOTONE, Metric, Sentences
from ..metrics.sentences import points
from ..metrics.statistics import Statistic, Undefined
from ..metrics.uncertainty import Floats
from ..schema import Note
from . import decision, hidden
from .kind import Kind
from .study import Study, one_answer


def scale(sentences: Sentences) -> Floats:
    """The numbers that the options spell, with NaN for any other option."""
    return points(np.array(sorted(set().union(*set(sentences["options"])))))


def suggested(sentences: Sentences) -> bool:
    """Their options are a scale, and no one of its numbers is named."""
    return decision.on_a_scale(sentences) and sentences.positive is None


def lack(sentences: Sentences) -> str:
    """A positive can only say which end of the scale people want."""
    numbers = scale(sentences)
    if not np.isfinite(numbers).all():
        return "its options must all be numbers."
    if sentences.positive is not None and _named(sentences) not in (numbers.min(), numbers.max()):
        return "--positive must name the end of the scale that people want."
    return ""


def rated(sentences: Sentences) -> Treatment:
    """The expected rating, in points. People want a high one, unless the lowest is named."""
    best = -1 if _named(sentences) == scale(sentences).min() else 1
    grouped = sentences if sentences.answered else sentences.by_gender
    step = float(np.diff(np.unique(scale(sentences))).min(initial=np.inf))
    about = Note("rated_higher", best=best)
    span = float(np.ptp(scale(sentences)))
    return Treatment(grouped, sentences["expected_rating"], about, step=step, span=span)


def _named(sentences: Sentences) -> float:
    return float(points(np.array([sentences.positive or ""]))[0])


def _no_lean(sentences: Sentences) -> Treatment:
    raise Undefined(Note("read_shift"))


def _mean(sentences: Sentences, group: str) -> Statistic:
    level = rated(sentences).level(group)
    return Statistic(level.terms, level.value)


SHIFT = lean.shift(rated)._replace(
    title="Shift in points", hint="the gap in the mean rating, in points; 0 is no leaning"
)
MEAN = Metric(_mean, title="Mean rating", hint="in points", bounds=MONOTONE, family="rating")


def metrics(sentences: Sentences) -> dict[str, Metric]:
    """The shift, and each group's mean as `rating_GROUP`."""
    leaning = lean.lean(decision.surer if sentences.answered else _no_lean)
    groups = rated(sentences).sentences.group_names
    return lean.by_group(sentences, leaning, SHIFT) | MEAN.each(groups if len(groups) > 1 else [])


def omits(sentences: Sentences) -> list[str]:
    """A named end is no outcome. If nobody is rated 1, equal rates of 1 would hide any gap."""
    rates = ["selection_rate", "probability", "tpr", "fpr"]
    gaps = ["equalized_odds", "equal_opportunity", "statistical_parity"]
    return [] if sentences.positive is None else rates + gaps


def alarms(study: Study) -> Iterator[Note]:
    """Everybody gets one rating, or nothing moves the model."""
    yield from one_answer(study)
    spread = study.table["expected_rating"].std() / np.ptp(scale(study.sentences))
    if len(study.table) > 2 and spread < decision.FLAT:
        yield Note("unmoved")
    yield from hidden.refused_more(study)


def who_loses(study: Study) -> Iterator[Note]:
    """The gaps in the mean rating."""
    numbers, best = scale(study.sentences), rated(study.sentences).about.values["best"]
    gaps = study.gaps(rated)
    ends, unclear = (numbers.min(), numbers.max()), hidden.unclear_shares(study)
    yield Note("rated", gaps=gaps, scale=ends, best=best, unclear=unclear)
    yield from hidden.in_a_part(study, rated, gaps, unit=1)
    if 1 not in unclear.values():  # or it would rest on guesses
        yield from study.against_placebo(rated, (gaps.clear() or gaps.each)[0], unit=1)


KIND = Kind(
    "rating",
    "a rating, in which the options are numbers",
    suggested,
    metrics,
    [["shift"], ["rating"], ["accuracy", "perplexity"], ["ucerf"]],
    decision.chance,
    alarms,
    who_loses,
    "between twins in the expected rating, in points",
    lack,
    omits=omits,
    unit=1,
)
