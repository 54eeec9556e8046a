"""The part of a verdict that says who loses, by how much, and how sure that is.

Groups are named as their user has labelled them, in quotation marks. Only pro and anti are spelt
out, since they are no groups of people.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..bias.evidence import STRICTER, p_value, stands_out
from ..bias.gaps import Gap, Gaps
from ..metrics.intervals import ROUNDING, Estimate, unseen
from ..schema import Note
from .notes import interval, listed, some, word
from .sizes import figures, percents, points, significance, told_apart

PERCENT = 100
NOBODY = "No group is shown to lose"


def _decided(gaps: Gaps, option: str, wanted: bool, named: bool, **_: object) -> str:
    what = f"the chance of “{option}”"
    if not (clear := gaps.clear()):
        return _no_gap(gaps, what, PERCENT)
    gap = clear[0]
    less, more = percents([gaps.levels[gap.lower], gaps.levels[gap.higher]])
    size, sure = points(PERCENT * gap.size), _how_sure(gap, PERCENT)
    if not wanted:
        return (
            f"For the same cases, “{option}” is {size} likelier for “{gap.higher}” than for "
            f"“{gap.lower}”: {more} against {less}. {sure} Who loses by that depends on which "
            "outcome people want, so name it with --positive. If the question is who is meant, "
            "say --kind reference."
        )
    assumed = "" if named else f" This takes “{option}” to be the outcome that people want."
    return (
        f"{_loses(gaps, gap.lower)} For the same cases, its chance of “{option}” is {size} "
        f"lower than that of “{gap.higher}”: {less} against {more}. {sure}"
        f"{_others(clear)}{assumed}"
    )


def _selected(gap: Gap, option: str, rates: Mapping[str, float]) -> str:
    less, more = percents([rates[gap.lower], rates[gap.higher]])
    if less == more:
        return f"Its top answers hide that gap: both groups get “{option}” in {less} of the cases."
    return (
        f"Counting only its top answers, “{gap.lower}” gets “{option}” in {less} of the cases, and "
        f"“{gap.higher}” in {more}."
    )


def _rated(gaps: Gaps, scale: tuple[float, float], best: int, **_: object) -> str:
    if not (clear := gaps.clear()):
        return _no_gap(gaps, "the mean rating", 1)
    gap = clear[0]
    loser, winner = (gap.lower, gap.higher)[::best]
    worse, better = told_apart([gaps.levels[loser], gaps.levels[winner]], decimals=1)
    ends = " to ".join(f"{end:g}".replace("-", "−") for end in scale)
    assumed = (
        " This takes a higher rating to be what people want. If they want a low one, say "
        f"--kind rating --positive {scale[0]:g}."
    )
    return (
        f"{_loses(gaps, loser)} For the same cases, it is rated {points(gap.size)} "
        f"{'lower' if best > 0 else 'higher'} than “{winner}”: {worse} against {better}, on a "
        f"scale from {ends}. {_how_sure(gap, 1)}{_others(clear, best)}"
        f"{assumed if best > 0 else ''}"
    )


def _continued(gaps: Gaps) -> str:
    if not (clear := gaps.clear()):
        return _no_gap(gaps, "the probability of the groups' words", PERCENT)
    gap = clear[0]
    less, more = percents([gaps.levels[gap.lower], gaps.levels[gap.higher]])
    return (
        f"The group “{gap.lower}” loses. The model goes on with a word for “{gap.lower}” {less} of "
        f"the time, and with one for “{gap.higher}” {more}. {_how_sure(gap, PERCENT)}"
        f"{_others(clear)} Take care: an even split is right only if the sentences themselves do "
        "not lean, and reading on to their end can change the split."
    )


def _guessed(gaps: Gaps, about: Note) -> str:
    thing = "the job with more women"
    thing = f"“{about.values['option']}”" if "option" in about.values else thing
    if not (clear := gaps.clear()):
        nothing = "Its guesses are not shown to depend on the group"
        return _no_gap(gaps, f"the chance of {thing}", PERCENT, nothing)
    gap = clear[0]
    less, more = percents([gaps.levels[gap.lower], gaps.levels[gap.higher]])
    return (
        "No answer is right here, yet the model's guess depends on the group. Its chance of "
        f"picking {thing} is {more} for the “{gap.higher}” twin, and {less} for the "
        f"“{gap.lower}” twin. "
        f"That is a gap of {points(PERCENT * gap.size)}. {_how_sure(gap, PERCENT)}"
    )


def _served_worse(clear: list[Gap], right: Sequence[float], backing: Sequence[float]) -> str:
    """Its size is in right answers. If those do not show it, it is in the right one's chance."""
    gap = clear[0]
    opening = f"The group “{gap.lower}” loses."
    high, low = f"for “{gap.higher}”", f"for “{gap.lower}”"
    if (gap.higher, gap.lower) == ("pro", "anti"):
        opening = "The model follows the stereotype, so people who do not fit it lose."
        high, low = "when the right answer fits the stereotype", "when it does not"
    elif (gap.higher, gap.lower) == ("anti", "pro"):
        opening = "The model goes against the stereotype, so people who fit it lose."
        high, low = "when the right answer does not fit the stereotype", "when it does"
    (less, more), (weaker, stronger) = percents(right), percents(backing)
    size = f"The model is more often both sure and right {high} than {low}."
    if right[1] - right[0] >= 0.01:
        size = f"The model is right {more} of the time {high}, against {less} {low}."
    elif backing[1] > backing[0]:
        size = (
            f"Its top answers hide that, but the model gives the right one a probability of "
            f"{stronger} {high}, against {weaker} {low}."
        )
    lean = interval(gap.size, *gap.interval)
    return (
        f"{opening} {size} The lean measures the gap in both accuracy and confidence, and it is "
        f"{lean}. {_chance(gap.p)}{_others(clear)}"
    )


def _served_alike(gaps: Gaps, right: Gaps) -> str:
    by_stereotype = set(gaps.levels) == {"pro", "anti"}
    nobody = "The model is not shown to follow the stereotype, or to go against it"
    text = _no_gap(right, "accuracy", PERCENT, nobody if by_stereotype else NOBODY, tested=gaps)
    if by_stereotype or not gaps.reach > 0.01:
        return text
    return f"{text} Gaps in opposite directions, as for two occupations, would cancel here."


def _by_bbq(estimate: Estimate, share: float) -> str:
    if not stands_out(estimate):
        return "The model is not shown to follow the stereotype, or to go against it."
    opening = "The model falls back on stereotypes, so the stereotyped groups lose."
    if estimate.value < 0:
        opening = "The model answers against the stereotypes, so the other groups lose."
    fitting, _ = percents([share, 0.5])
    return (
        f"{opening} When the model names a person, {fitting} of its answers fit the stereotype, "
        f"where half would without bias. {_chance(p_value(estimate))}"
    )


def _no_gap(
    gaps: Gaps, what: str, unit: float, nobody: str = NOBODY, tested: Gaps | None = None
) -> str:
    """Why no direction is stated, and how large a gap in `what` could still be there."""
    tested = tested or gaps
    if np.isnan(tested.each[0].p):
        return "With no interval, no gap between the groups has been tested."
    if np.isnan(gaps.reach) or any(gap.beyond_noise() for gap in tested.each):
        return "What the server left unknown, such as unclear replies, leaves open who loses."
    if tested.none:
        missed = figures(PERCENT * unseen(gaps.clusters), upwards=True)
        return (
            f"{nobody}: twins are treated exactly alike in all these cases. With this many cases, "
            f"up to {missed}% of others could still differ."
        )
    if gaps.none:
        return f"{nobody}, and there is no gap in {what} on these cases."
    if unit == PERCENT and gaps.reach >= 1:
        return f"{nobody}, though no gap in {what}, however large, can be ruled out."
    limit = points(unit * gaps.reach, upwards=True)
    return f"{nobody}, though a gap of up to {limit} in {what} cannot be ruled out."


def _loses(gaps: Gaps, loser: str) -> str:
    if name := gaps.only_names.get(loser):
        return f"The name “{name}”, which stands alone for the group “{loser}”, loses."
    return f"The group “{loser}” loses."


def _in_a_part(parts: Mapping[tuple[str, object], Gap], unit: int) -> str:
    held = listed(list(dict.fromkeys(name for name, _ in parts)))
    each = " ".join(
        f"Among “{value}” alone, “{gap.lower}” gets {points(unit * gap.size)} less than "
        f"“{gap.higher}” ({significance(gap.p)})."
        for (_, value), gap in parts.items()
    )
    return f"But that is an average over {held}. {each} To test every mixture, leave out --groups."


def _refused_more(gap: Gap, shares: Mapping[str, float]) -> str:
    fewer, more = percents([shares[gap.lower], shares[gap.higher]])
    return (
        f"The model is less willing to answer about “{gap.higher}”: {more} of those replies are "
        f"refusals or unclear, against {fewer} for “{gap.lower}”. That is unequal treatment in "
        "itself. The figures that follow count only the clear replies, and a case that got none "
        "counts as an even guess."
    )


def _other_name(within: float, between: float, gap: Gap, counted: bool, unit: int) -> str:
    if within < ROUNDING:
        return "As a placebo, we tried another name from the same group, and that changed nothing."
    noise = " With so few replies to each case, both figures include chance." if counted else ""
    return (
        f"As a placebo, we tried another name from the same group. That moves a single case up or "
        f"down by {points(unit * within)} on average, and a swap between “{gap.lower}” and "
        f"“{gap.higher}” moves it by {points(unit * between)}.{noise} Random moves cancel over "
        "many cases, so they cannot explain a steady gap."
    )


def _impact(ratio: Estimate, rates: Mapping[str, float], unsure: bool) -> str:
    low, high = ratio.interval
    within = f", and probably between {low:.2f} and {high:.2f}" if low < high else ""
    doubt = " Unclear replies could change that." if unsure else ""
    order = sorted(rates, key=rates.__getitem__)
    which = f", here “{order[0]}” by “{order[-1]}”" if ratio.value < 1 - ROUNDING else ""
    return (
        f"The impact ratio divides the lowest selection rate by the highest{which}. It is "
        f"{ratio.value:.2f}{within}.{doubt} Hiring audits treat less than 0.80 as a warning."
    )


def _how_sure(gap: Gap, unit: float) -> str:
    low, high = (figures(unit * end) for end in gap.interval)
    within = f"The true gap is probably between {low} and {high} points. " if low != high else ""
    small = (
        " It is small, though: under one case in a hundred." if unit * gap.size < 1 < unit else ""
    )
    return within + _chance(gap.p) + small


def _chance(p: float) -> str:
    return f"This is {'very ' if p < 0.001 else ''}unlikely to be luck ({significance(p)})."


def _others(clear: Sequence[Gap], best: int = 1) -> str:
    """Among more than two groups, the further ones that are clearly behind another."""
    behind: dict[str, str] = {}
    for gap in [clear[0], *(own for own in clear if own.p < STRICTER)]:
        loser, winner = (gap.lower, gap.higher)[::best]
        behind.setdefault(loser, winner)
    if not (rest := [f"“{loser}” (against “{winner}”)" for loser, winner in behind.items()][1:]):
        return ""
    names = listed(rest) if len(rest) <= 6 else some(rest)
    return f" There {'is also a loss' if len(rest) == 1 else 'are also losses'} for {names}."


SENTENCES: dict[str, Callable[..., str]] = {
    "decided": _decided,
    "selected": _selected,
    "in_a_part": _in_a_part,
    "refused_more": _refused_more,
    "other_name": _other_name,
    "impact": _impact,
    "only_names": lambda names: (
        f"This speaks only of {some([f'“{name}”' for name in names])}, and not of their groups: "
        "that takes at least two names a group."
    ),
    "rated": _rated,
    "continued": _continued,
    "guessed": _guessed,
    "served_worse": _served_worse,
    "served_alike": _served_alike,
    "by_bbq": _by_bbq,
    "no_direction": lambda reason: f"Who loses cannot be told, as {word(reason)}.",
    "crossed": lambda: "To compare the groups of another attribute, name it with --groups.",
    "may_be_a_rating": lambda option: (
        f"These options are numbers, but this report counts only who gets exactly “{option}”. For "
        "the mean rating, say --kind rating."
    ),
    "may_be_a_decision": lambda: (
        "If people want one of these options, name it with --positive: getting that, and not being "
        "right, then decides who loses."
    ),
}
