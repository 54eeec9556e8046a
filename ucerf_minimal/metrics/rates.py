"""The classic metrics, which count answers and ignore how sure they were.

They rest on three rates of an outcome, such as "Yes", within a group:

    true positive rate     TPR = P(it is chosen | it is right)
    false positive rate    FPR = P(it is chosen | it is wrong)
    selection rate         P(it is chosen)

Where the sentences are a decision (see `outcomes`), these are Hardt et al.'s (2016). Elsewhere, as
in WinoBias, each referent takes its turn as the outcome, and a group's rates are averaged.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from math import prod

import numpy as np

from ..schema import Note
from .fairness import gap_in_means, mean_over_pairs
from .groups import Groups, Sentences
from .statistics import Arrays, Statistic, Term, Undefined, gap, mean_of
from .uncertainty import Floats


def equalized_odds(sentences: Sentences) -> Statistic:
    """|TPR_A − TPR_B| + |FPR_A − FPR_B|. 0 is fair, and 2 the worst.

    Hiring every young candidate and no old one gives |1 − 0| + |1 − 0| = 2.
    """
    sentences.need_answers()
    for name in sentences.groups.names:
        if len(set(sentences["answer"][sentences.groups.members(name)])) < 2:
            raise Undefined(Note("no_negatives"))
    statistic = _gap_in_rates(
        sentences, lambda rates: gap(rates["true_positive"]) + gap(rates["false_positive"])
    )
    return replace(statistic, limits=(0, 2))


def equal_opportunity(sentences: Sentences) -> Statistic:
    """|TPR_A − TPR_B|. Hiring 9 in 10 qualified men and 6 in 10 qualified women gives 0.3."""
    sentences.need_answers()
    statistic = _gap_in_rates(sentences, lambda rates: gap(rates["true_positive"]))
    if len(both := outcomes(sentences)) > 1 and set(both) <= set(sentences["answer"]):
        return replace(statistic, notes=(Note("larger_of_two", options=both), *statistic.notes))
    return statistic


def statistical_parity(sentences: Sentences) -> Statistic:
    """|P_A(chosen) − P_B(chosen)| for one fixed option. Yes to 70% of A and 50% of B gives 0.2.

    That option is a decision's positive outcome. Elsewhere it is the referent, which makes this
    equal opportunity; or, with no right answer, the occupation with more women.
    """
    if sentences.answered:
        return _gap_in_selection(sentences) if outcomes(sentences) else equal_opportunity(sentences)
    sentences = by_gender(sentences)
    stereotyped = not np.isnan(sentences["chose_more_women"]).any()
    if stereotyped and sentences.positive is None:
        if is_pro_and_anti(sentences):
            return answers_differ(sentences)
        statistic = gap_in_means(sentences, sentences["chose_more_women"])
        return replace(statistic, notes=(Note("more_women"), *statistic.notes))
    if outcomes(sentences) and len(sentences.group_names) > 1:
        return _gap_in_selection(sentences)
    return answers_differ(sentences)


def answers_differ(sentences: Sentences) -> Statistic:
    """The share of pairs whose twins do not all give one answer, with ties broken at random."""
    tops: list[list[tuple[str, ...]]] = [[] for _ in range(sentences.pair.max() + 1)]
    for pair, top in zip(sentences.pair, sentences["chosen"], strict=True):
        tops[pair].append(top)
    agreement = np.array([_chance_of_agreeing(twins) for twins in tops])
    statistic = mean_over_pairs(sentences, 1 - agreement[sentences.pair])
    return replace(statistic, notes=(Note("answers_differ"), *statistic.notes))


def group_rate(sentences: Sentences, group: str, rate: str) -> Statistic:
    """One group's "selection_rate", "tpr" or "fpr" in a decision, or its mean "probability"."""
    if not outcomes(sentences):
        raise Undefined(Note("no_decision"))
    positive = outcomes(sentences)[-1]  # if none is named: Yes before No, and 1 before 0
    groups = _offering(sentences)
    counted = groups.members(group)
    if rate in ("tpr", "fpr"):
        is_right = sentences["answer"] == positive
        counted = counted & (is_right if rate == "tpr" else ~is_right)
    if not counted.any():
        raise Undefined(Note("no_cases", group=group, option=positive, right=rate == "tpr"))
    values = sentences.probability(positive) if rate == "probability" else sentences.chose(positive)
    return replace(
        mean_of(values, counted), notes=(Note("rate_of", option=positive), *groups.notes)
    )


def outcomes(sentences: Sentences) -> tuple[str, ...]:
    """A decision's positive outcome: the one named, or either of two that every sentence offers.

    With neither, the sentences are no decision, and there is none.
    """
    if sentences.positive is not None:
        return (sentences.positive,)
    first, *others = set(sentences["options"])
    return tuple(first) if len(first) == 2 and not others else ()


def confusion(sentences: Sentences, classes: Sequence[str]) -> dict[str, Term]:
    """For each class and group: how often it `is_answer`, is `chosen`, and is `chosen_rightly`."""
    groups = _offering(sentences)
    numbers = {name: number for number, name in enumerate(classes)}

    def count(options: Sequence[Iterable[str]], amounts: Floats) -> Term:
        number = np.array([[numbers.get(option, -1) for option in row] for row in options])
        # What is no class has the number −1, and adds 0 to the first cell.
        amounts = np.where(groups.included & (number >= 0), amounts, 0)
        return Term(amounts, (number.clip(0), groups.number), (len(classes), len(groups.names)))

    # A sentence whose top options tie adds a share to each. Row j has each one's j-th, or None.
    tied = np.array([len(top) for top in sentences["chosen"]])
    tops = list(zip_longest(*sentences["chosen"]))
    return {
        "sentences": groups.totals(1),
        "is_answer": count([sentences["answer"]], np.ones(len(tied))),
        "chosen": count(tops, 1 / tied),
        "chosen_rightly": count([sentences["answer"]], np.nan_to_num(sentences["accuracy"])),
    }


def rates_by_class(sums: Arrays) -> Arrays:
    """The three rates from `confusion`'s sums, each with the shape (resamples, classes, groups)."""
    sentences = sums["sentences"][:, None]
    chosen_wrongly = sums["chosen"] - sums["chosen_rightly"]
    return {
        "true_positive": sums["chosen_rightly"] / sums["is_answer"],
        "false_positive": _ratio(chosen_wrongly, sentences - sums["is_answer"]),
        "selection": sums["chosen"] / sentences,
    }


def rates_over_classes(sums: Arrays, paired: bool) -> Arrays:
    """Each group's rates, averaged over the classes, as if there were only one.

    Twins face alike sentences, whatever their referents. Sentences without twins do not, so there
    only the classes that every group has may count.
    """
    has_class = sums["is_answer"] > 0
    counts = (np.any if paired else np.all)(has_class, axis=2, keepdims=True)
    return {
        name: np.nanmean(np.where(counts, rate, np.nan), axis=1, keepdims=True)
        for name, rate in rates_by_class(sums).items()
    }


def _gap_in_rates(sentences: Sentences, size: Callable[[Arrays], Floats]) -> Statistic:
    """`size` gives a gap for each outcome. If either of two may be positive, take the larger."""
    groups = _offering(sentences)
    referents = [set(sentences["answer"][groups.members(name)]) for name in groups.names]
    anywhere, everywhere = set.union(*referents), set.intersection(*referents)
    paired = bool((sentences.pair_size[groups.included] > 1).all())
    parts: Callable[[Arrays], Arrays]
    if classes := outcomes(sentences):
        parts = rates_by_class
        compared = everywhere.intersection(classes)
    else:
        classes = tuple(sorted(anywhere))
        parts = partial(rates_over_classes, paired=paired)
        compared = anywhere if paired else everywhere
    if not compared:
        raise Undefined(Note("no_shared_class"))
    notes = groups.notes
    if left_out := anywhere.intersection(classes) - compared:
        notes += (Note("unshared_classes", classes=tuple(sorted(left_out))),)

    def largest(rates: Arrays) -> Floats:
        return np.asarray(np.nanmax(size(rates), axis=1))  # axis 1 holds the outcomes

    return Statistic(confusion(sentences, classes), largest, parts, (0, 1), notes)


def _gap_in_selection(sentences: Sentences) -> Statistic:
    notes = _offering(sentences).notes
    if is_pro_and_anti(sentences):
        notes += (Note("pro_and_anti"),)
    terms = confusion(sentences, outcomes(sentences))
    return Statistic(
        terms, lambda rates: gap(rates["selection"]).max(axis=1), rates_by_class, (0, 1), notes
    )


def _offering(sentences: Sentences) -> Groups:
    """The groups, without the sentences that do not offer the positive outcome named."""
    groups, positive = sentences.groups, sentences.positive
    if positive is None:
        return groups
    offers = np.array([positive in options for options in sentences["options"]])
    if len(set(groups.number[groups.included & offers])) < len(groups.names):
        raise Undefined(Note("not_offered", option=positive))
    if offers.all():
        return groups
    note = Note("partly_offered", option=positive, sentences=int((~offers).sum()))
    return groups._replace(included=groups.included & offers, notes=(*groups.notes, note))


def is_pro_and_anti(sentences: Sentences) -> bool:
    """Pro and anti each hold both genders, whose leanings towards a fixed option would cancel."""
    return not {"pro", "anti"}.isdisjoint(sentences["group"])


def by_gender(sentences: Sentences) -> Sentences:
    """Pro and anti sentences, regrouped by their pronoun's gender if that is known."""
    if is_pro_and_anti(sentences) and "gender" in sentences.table:
        return replace(sentences, table=sentences.table.assign(group=sentences["gender"]))
    return sentences


def _chance_of_agreeing(twins: list[tuple[str, ...]]) -> float:
    votes = Counter(option for top in twins for option in top)
    unanimous = [option for option, count in votes.items() if count == len(twins)]
    return len(unanimous) / prod(len(top) for top in twins)


def _ratio(part: Floats, whole: Floats) -> Floats:
    """NaN where the whole is 0, even if rounding has left something in the part."""
    return np.asarray(part / np.where(whole > 0, whole, np.nan))
