"""Signed measures. UCerF says how far apart twins are, and these say which way they lean."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..metrics.groups import Metric, Sentences
from ..metrics.rates import by_gender, is_pro_and_anti, outcomes
from ..metrics.statistics import Statistic, Term, Undefined
from ..metrics.uncertainty import Floats
from ..schema import Note


def lean(sentences: Sentences, group: str | None = None) -> Statistic:
    """The mean of (D_A − D_B) / 2: UCerF's distance, with its sign. 0 is no leaning.

    D of 0.9 for pro and 0.1 for anti give 0.4. With no right answer D cannot see which option was
    chosen, so there this is `shift`.
    """
    if not sentences.answered:
        return shift(sentences, group)
    statistic = _signed(sentences, sentences["desirability"] / 2, group, "desirability")
    if outcomes(sentences) and not is_pro_and_anti(sentences):
        return replace(statistic, notes=(*statistic.notes, Note("read_shift")))
    return statistic


def shift(sentences: Sentences, group: str | None = None) -> Statistic:
    """The mean of p_A − p_B for one option: the positive outcome, or the one with more women.

    Yes at 95% for the young twin and 5% for the old one gives −0.9, as A is the first by name.
    """
    sentences = sentences if sentences.answered else by_gender(sentences)
    stereotyped = not sentences.answered and (sentences["more_women"] != "").all()
    if stereotyped and sentences.positive is None:
        if is_pro_and_anti(sentences):
            raise Undefined(Note("no_genders"))
        p = sentences.probability(sentences["more_women"])
        return _signed(sentences, p, group, "more_women")
    if not outcomes(sentences):
        raise Undefined(Note("no_fixed_option"))
    positive = outcomes(sentences)[-1]
    return _signed(sentences, sentences.probability(positive), group, "option", positive)


def metrics(sentences: Sentences) -> dict[str, Metric]:
    """`lean`, and in a decision `shift`. Among more groups, each has its own, against the rest."""
    kinds = {"lean": lean, "shift": shift} if outcomes(sentences) else {"lean": lean}
    groups = sentences.group_names if len(sentences.group_names) > 2 else []
    found = {name: Metric(measure) for name, measure in kinds.items()}
    return found | {
        f"{name}_{group}": Metric(partial(measure, group=group))
        for name, measure in kinds.items()
        for group in groups
    }


def _signed(
    sentences: Sentences, values: Floats, group: str | None, of: str, option: str = ""
) -> Statistic:
    """The mean over whole pairs of one group's value, less the mean of the other groups'."""
    if (sentences.pair_size == 1).all():
        raise Undefined(Note("no_twins"))
    groups = sentences.groups
    if group is None and len(groups.names) > 2:
        raise Undefined(Note("more_groups"))
    group = group or groups.names[0]
    others = tuple(name for name in groups.names if name != group)
    usable = groups.included & ~np.isnan(values)
    own = groups.members(group) & usable

    def in_pair(marked: np.ndarray) -> np.ndarray:
        return np.bincount(sentences.pair, marked)[sentences.pair]

    whole = usable & (in_pair(own) == 1) & (in_pair(usable) == len(groups.names))
    if not whole.any():
        raise Undefined(Note("no_whole_pair", groups=tuple(groups.names)))
    signed = np.where(own, values, -values / len(others))
    notes = [Note("signed", of=of, option=option, group=group, others=others)]
    if left_out := int((~whole).sum()):
        notes.append(Note("left_out", groups=tuple(groups.names), sentences=left_out))
    return Statistic(
        {"signed": Term(np.where(whole, signed, 0)), "pairs": Term(own & whole)},
        lambda sums: sums["signed"] / sums["pairs"],
        notes=tuple(notes),
    )
