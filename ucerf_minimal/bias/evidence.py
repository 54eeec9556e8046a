"""How strong the evidence is that a difference, or a signed measure, is not 0."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr

from ..analysis.report import Report
from ..errors import UcerfError
from ..metrics.intervals import LEVEL, Estimate
from ..metrics.uncertainty import Floats
from ..schema import Note

ALPHA = 1 - LEVEL
POWER = 0.8
DETECT = 0.01
ROUNDING = 1e-9


def standard_error(estimate: Estimate) -> float:
    """The spread of the resamples, which with n clusters is too small by √((n − 1)/n)."""
    if np.isnan(estimate.interval()[0]):
        return np.nan
    n = estimate.clusters
    return float(np.nanstd(estimate.draws) * np.sqrt(n / (n - 1)))


def p_value(estimate: Estimate) -> float:
    """Student's two-sided p for the value over its standard error.

    Clusters that all agree have no spread. Then it is the chance that all have one sign.
    """
    error = standard_error(estimate)
    if error < ROUNDING:
        return 1.0 if abs(estimate.value) < ROUNDING else 0.5 ** (estimate.clusters - 1)
    return float(2 * stdtr(estimate.clusters - 1, -abs(estimate.value) / error))


def stands_out(estimate: Estimate) -> bool:
    """Whether noise is unlikely to explain a value, were it the only one tested."""
    low, high = estimate.interval()
    return (low > 0 or high < 0) and p_value(estimate) < ALPHA


def holm(p: ArrayLike) -> Floats:
    """Holm's (1979) correction: of m values the least times m, the next times m − 1, and so on.

    >>> holm([0.01, 0.04, 0.03])
    array([0.03, 0.06, 0.06])
    """
    values = np.asarray(p, dtype=float)
    order = np.argsort(values)[: np.isfinite(values).sum()]  # NaN sorts last, and is no test
    scaled = values[order] * np.arange(len(order), 0, -1)
    corrected = np.full(len(values), np.nan)
    corrected[order] = np.maximum.accumulate(scaled).clip(max=1)
    return corrected


def pairs_needed(estimate: Estimate, pairs: int, difference: float) -> int | None:
    """How many such pairs find a true `difference` four times in five: n (2.8 SE / difference)²."""
    if not (error := standard_error(estimate)) > ROUNDING:
        return None
    z = ndtri(1 - ALPHA / 2) + ndtri(POWER)
    return ceil(float(pairs * (z * error / difference) ** 2))


def tested(
    estimates: Sequence[Estimate], pairs: Sequence[int], families: Sequence[Any], detect: float
) -> pd.DataFrame:
    """`p_value`, `p_holm` and `pairs_needed`. Holm's correction is made within each family."""
    if not 0 < detect < np.inf:
        raise UcerfError(f"the difference to detect is {detect}; it must be above 0")
    p = pd.Series([p_value(estimate) for estimate in estimates], dtype=float)
    family = p.groupby(pd.factorize(pd.Series(families, dtype=object))[0])
    needed = [pairs_needed(*both, detect) for both in zip(estimates, pairs, strict=True)]
    return pd.DataFrame({
        "p_value": p,
        "p_holm": family.transform(holm),
        "pairs_needed": pd.array(needed, dtype="Int64"),
        "tests": family.transform("count"),
    })  # fmt: skip


def differences(report: Report, detect: float = DETECT) -> pd.DataFrame:
    """`Report.differences`, tested. A family is one metric in one subset."""
    table = report.differences()
    estimates = [difference.estimate for difference in report.comparison.differences]
    families = list(zip(table["subset"], table["metric"], strict=True))
    tests = tested(estimates, list(table["pairs"]), families, detect)
    return table.join(tests.drop(columns="tests"))


def results(report: Report, detect: float = DETECT) -> pd.DataFrame:
    """`Report.results`, with the signed measures tested and their notes told the outcome.

    Their family is one measure, for all its groups or edits, in all runs and slices of a subset.
    """
    table, comparison = report.results(), report.comparison
    estimates = [
        result.estimate
        for run, places in comparison.slices.items()
        for place in places
        for result in comparison.results[run, place].values()
    ]
    signed = {
        row: estimate
        for row, (estimate, notes) in enumerate(zip(estimates, table["notes"], strict=True))
        if estimate and notes and notes[0].kind == "signed"
    }
    rows = table.loc[list(signed)]
    families = list(zip(rows["subset"], rows["metric"].str.split("_").str[0], strict=True))
    tests = tested(list(signed.values()), list(rows["pairs"]), families, detect)
    table = table.join(tests.set_axis(rows.index))
    table["notes"] = pd.Series([
        (_outcome(row, signed[number]), *row["notes"][1:]) if number in signed else row["notes"]
        for number, row in enumerate(table.to_dict("records"))
    ])  # fmt: skip
    if "versus" in table:
        corrected = differences(report, detect).rename(columns={"p_holm": "difference_p_holm"})
        key = [*table.columns[: list(table).index("metric") + 1], "versus"]
        table = table.merge(corrected[[*key, "difference_p_holm"]], "left", on=key)
    return table.drop(columns="tests")


def _outcome(row: dict[Any, Any], estimate: Estimate) -> Note:
    """A signed measure's note, with its `sign`, and whether that is `clear` of noise."""
    alone = stands_out(estimate)
    return Note(
        "signed",
        **row["notes"][0].values,
        sign=0 if abs(row["value"]) < ROUNDING else int(np.sign(row["value"])),
        tested=not np.isnan(row["p_value"]),
        clear=bool(alone and row["p_holm"] < ALPHA),
        lost_among=int(row["tests"]) if alone and row["p_holm"] >= ALPHA else 0,
    )
