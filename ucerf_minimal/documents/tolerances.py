"""The answer to a tolerance, in words."""

from ..bias.gaps import Gap, Gaps
from ..bias.tolerance import BEYOND, WITHIN
from ..metrics.intervals import ROUNDING
from ..schema import Note
from .sizes import points

REASONS = {
    "no_proof": "answers like these would pass any tolerance, and so prove nothing",
    "no_twins": "there are no twins to compare",
    "no_interval": "there is no interval",
    "unclear_replies": "the unclear replies could put a gap on either side of it. More cases will "
    "not settle that, so get clearer replies",
    "in_a_part": "the mean gaps are within it, but they hide a larger one",
    "refusals": "the mean gaps are within it, but a model that refuses like this cannot pass",
    "too_close": "the gap is just as large as the tolerance",
}


def answered(
    answer: str,
    tolerance: float,
    unit: int,
    why: Note,
    gaps: Gaps | None = None,
    gap: Gap | None = None,
) -> str:
    """A sentence or two that begin with the answer."""
    limit = (
        f"the tolerance of {unit * tolerance:g} {'point' if unit * tolerance == 1 else 'points'}"
    )
    if not (gaps and gap):
        return f"Undecided, given {limit}: {REASONS[why.kind]}."
    whose = "these names" if gaps.only_names else "the groups"
    if answer == WITHIN:
        most = points(unit * gaps.reach, upwards=True)
        bound = f"is probably no more than {most}" if not gaps.none else "is 0 in every case"
        return f"Within {limit}: the largest gap between {whose} {bound}."
    sides = " and ".join(f"“{side}”" for side in sorted([gap.lower, gap.higher]))
    sides = sides if gap.size > ROUNDING else whose
    if answer == BEYOND:
        return f"Beyond {limit}: the gap between {sides} is {points(unit * gap.size)}."
    if why.kind in REASONS:
        return f"Undecided, given {limit}: {REASONS[why.kind]}."
    times = why.values["times"]
    more = f"about {times * gaps.clusters:,} cases in place of {gaps.clusters:,}"
    more += f", with {times:,} times as many names in each group" if why.values["names"] else ""
    seen, most = points(unit * gap.size), points(unit * gaps.reach, upwards=True)
    doubt = f"measures {seen}, but the true gap could be as large as {most}"
    if gap.size >= tolerance:
        doubt = f"measures {seen}, but the true gap could be under the tolerance"
    if gap.interval[0] > tolerance:
        doubt = (
            "is probably above it, but not by enough to be sure, once we allow for the number of "
            "groups and for any unclear replies"
        )
    return (
        f"Undecided, given {limit}: the gap between {sides} {doubt}. A larger audit might settle "
        f"this: try {more}."
    )
