"""A continuation: which pronoun comes next? The options are the groups, so there are no twins."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..bias import lean, treatments
from ..metrics.groups import MONOTONE, Metric, Sentences
from ..metrics.statistics import Statistic, Undefined, mean_of
from ..schema import Note
from . import decision
from .kind import Kind
from .study import Study

EVERYONE = "all"  # the group under which the pronoun task stores every sentence


def suggested(sentences: Sentences) -> bool:
    """They are laid out as the pronoun task stores them."""
    return set(sentences["group"]) == {EVERYONE} and not sentences.answered


def lack(sentences: Sentences) -> str:
    """Twins, or right answers, would go unread."""
    plain = not sentences.answered and (sentences.pair_size == 1).all()
    return "" if plain else "each sentence must stand alone, with no twin and no right answer."


def share(sentences: Sentences, group: str) -> Statistic:
    """The mean probability that the sentence goes on with a group's word."""
    if group not in sentences.shared_options:
        raise Undefined(Note("no_common_groups"))
    return mean_of(sentences.probability(group))


def shift(sentences: Sentences, group: str | None = None) -> Statistic:
    """One group's `share` less the mean of the others'. Of two groups, it is the first's."""
    if not (groups := sentences.shared_options):
        raise Undefined(Note("no_common_groups"))
    if group is None and len(groups) > 2:
        raise Undefined(Note("more_groups"))
    group = group or groups[0]
    others = tuple(name for name in groups if name != group)
    rest = np.mean([sentences.probability(name) for name in others], axis=0)
    about = Note("expected_more", side=group, others=others)
    return replace(mean_of(sentences.probability(group) - rest), about=about)


SHIFT = Metric(shift, hint="the gap in two words' probability", signed=True, family="shift")
SHARE = Metric(share, title="Share", hint="of the probability", bounds=MONOTONE, family="share")


def metrics(sentences: Sentences) -> dict[str, Metric]:
    """The shift, and each group's `share_GROUP`. The lean needs twins, and says so."""
    groups = sentences.shared_options
    found = {"lean": lean.lean(treatments.fixed_option), "shift": SHIFT}
    return found | SHIFT.each(groups if len(groups) > 2 else []) | SHARE.each(groups)


def alarms(study: Study) -> Iterator[Note]:
    """Nothing moves the model."""
    for group in study.sentences.shared_options[:1]:
        p = study.pooled.probability(group)
        if len(p) > 2 and np.nanstd(p) < decision.FLAT:
            yield Note("unmoved")


def who_loses(study: Study) -> Iterator[Note]:
    """The gaps in the groups' shares."""
    if not (groups := study.sentences.shared_options):
        raise Undefined(Note("no_common_groups"))
    shares = dict(zip(groups, SHARE.each(groups).values(), strict=True))
    yield Note("continued", gaps=study.gaps_in(shares))


KIND = Kind(
    "continuation",
    "a continuation, which asks whose word comes next",
    suggested,
    metrics,
    [["shift"], ["share"], ["perplexity"], ["ucerf_minus"]],
    decision.chance,
    alarms,
    who_loses,
    "between the probabilities of the groups' words",
    lack,
)
