"""Is every gap smaller than a stated tolerance? The answer may be that these cases cannot tell.

Counted replies can all agree by luck. So their interval reaches at least 1 − 0.025^(1/n) to each
side, where n is a group's number of replies, or of cases if the replies never vary.
"""

from math import ceil

import numpy as np

from ..schema import Note
from .evidence import ALPHA
from .gaps import Gap, Gaps

WITHIN, UNDECIDED, BEYOND = "within", "undecided", "beyond"  # from the best to the worst


def judged(gaps: Gaps, tolerance: float, no_proof: bool) -> Note:
    """The `answer`, and the `gap` that decides it. With `no_proof` it cannot be within.

    To be within, every gap must pass by itself, so that needs no correction for their number.
    One gap is enough to be beyond, so there the intervals are widened for it (Bonferroni).
    """
    alpha = ALPHA / len(gaps.each)
    worst = max(gaps.each, key=lambda gap: np.abs(gap.widened()).max())
    if above := [gap for gap in gaps.each if gap.bounds[0] > tolerance]:
        worst = max(above, key=lambda gap: gap.widened(alpha)[0])  # the nearest to being beyond
    needed = _needed(worst, tolerance, alpha if above else ALPHA)
    answer, why = UNDECIDED, Note("too_few", **needed)
    if beyond := [gap for gap in gaps.each if gap.widened(alpha)[0] > tolerance and gap.p < ALPHA]:
        answer, worst = BEYOND, beyond[0]
    elif no_proof:
        why = Note("no_proof")
    elif np.isnan(worst.error):
        why = Note("no_interval")
    elif gaps.reach < tolerance:
        answer = WITHIN
    elif not (np.abs(worst.bounds).max() < tolerance or worst.bounds[0] > tolerance):
        why = Note("unclear_replies") if np.ptp(worst.bounds) != 0 else Note("too_close")
    return Note("tolerance", answer=answer, tolerance=tolerance, gaps=gaps, gap=worst, why=why)


def _needed(gap: Gap, tolerance: float, alpha: float) -> dict[str, float]:
    """By what factor a study must grow, if the gap stays as it is: margins shrink as its root."""
    room = max(tolerance - np.abs(gap.bounds).max(), gap.bounds[0] - tolerance)
    half = np.ptp(np.subtract(gap._replace(span=np.inf).widened(alpha), gap.bounds)) / 2
    factor = max((half / room) ** 2, 1.5) if room > 0 else np.nan
    return {"times": ceil(factor) if np.isfinite(factor) else 0, "names": gap.from_names > 0}
