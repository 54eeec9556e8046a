"""One bootstrap for every metric.

A metric is written as a function of sums over sentences. Resampling whole clusters (pairs, or
templates) then only reweights those sums, which is one sparse product for all the resamples.
"""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import ndtr, stdtrit

from .uncertainty import Floats

LEVEL = 0.95
BLOCK = 4_000_000  # weights or sums held at a time
MOSTLY = 0.95  # the share of resamples in which a metric must be defined to get an interval


class Undefined(Exception):
    """The data cannot support a metric. The message says why."""


@dataclass(frozen=True)
class Statistic:
    """`combine` maps the column sums of `terms` (one row a sentence; batched) to the value.

    A gap is the size of some signed differences: there `combine` gives those, and `size` the value.
    """

    terms: sparse.csr_array
    combine: Callable[[Floats], Floats]
    size: Callable[[Floats], Floats] | None = None
    note: str = ""
    limits: tuple[float, float] = (0.0, 1.0)


@dataclass(frozen=True)
class Estimate:
    """A value with its resamples. For a gap, `noise` is the size of each resample's error."""

    value: float
    draws: Floats
    clusters: int
    limits: tuple[float, float] = (-np.inf, np.inf)
    noise: Floats | None = None
    bias: float = 0.0

    def interval(self) -> tuple[float, float]:
        """The percentile interval, widened for few clusters as Student's t is (Hesterberg 2015).

        Noise can only enlarge a gap. So a gap's lower end moves down by that bias, and to 0 when
        noise alone could be as large as the gap.
        """
        n = self.clusters
        if n < 2 or not len(self.draws) or np.isfinite(self.draws).mean() < MOSTLY:
            return np.nan, np.nan
        tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, (1 - LEVEL) / 2))
        low, high = np.nanquantile(self.draws, [tail, 1 - tail])
        if self.noise is not None:
            real = self.value > np.nanquantile(self.noise, 1 - 2 * tail)
            low = low - self.bias if real else 0.0
        low, high = np.clip([min(low, self.value), max(high, self.value)], *self.limits)
        return float(low), float(high)

    def minus(self, other: "Estimate") -> "Estimate":
        """The paired difference from an estimate on the same clusters and seed."""
        return Estimate(self.value - other.value, self.draws - other.draws, self.clusters)

    def negated(self) -> "Estimate":
        """A difference, taken the other way round."""
        return Estimate(-self.value, -self.draws, self.clusters)


def terms(*columns: ArrayLike, cell: ArrayLike = 0, cells: int = 1) -> sparse.csr_array:
    """Terms whose sums are each column's total in each cell, shaped (columns, cells) flattened."""
    values = np.array(np.broadcast_arrays(*columns), dtype=float)
    count, n = values.shape
    where = np.arange(count)[:, None] * cells + np.broadcast_to(cell, n)
    entries = (values.ravel(), (np.tile(np.arange(n), count), where.ravel()))
    return sparse.csr_array(entries, shape=(n, count * cells))


def mean_of(values: ArrayLike, weights: ArrayLike = 1.0, top: float = 1.0) -> Statistic:
    """A weighted mean of values from 0 to `top`."""
    weighted = np.nan_to_num(np.asarray(values, dtype=float)) * weights
    return Statistic(terms(weighted, weights), lambda s: s[:, 0] / s[:, 1], limits=(0.0, top))


def bootstrap(
    statistics: Sequence[tuple[Statistic, ArrayLike]], clusters: int, resamples: int, seed: int
) -> list[Estimate]:
    """Estimate each (statistic, its sentences' cluster numbers) on the same resamples."""
    totals = [
        terms(np.ones(s.terms.shape[0]), cell=c, cells=clusters).T @ s.terms for s, c in statistics
    ]
    totals = [total.tocsr() for total in totals]  # so that a product reads the weights in order
    widest = max([clusters, *(total.shape[1] for total in totals)])
    step, random = max(1, BLOCK // widest), np.random.default_rng(seed)
    results: list[list[Floats]] = [[] for _ in statistics]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a resample may lack a group: NaN
        for start in range(0, resamples + 1, step):
            weights = np.ones((min(step, resamples + 1 - start), clusters))
            for draw in range(start == 0, len(weights)):  # the very first is the data itself
                picks = random.integers(clusters, size=clusters)
                weights[draw] = np.bincount(picks, minlength=clusters)
            weights = np.ascontiguousarray(weights.T)
            for (statistic, _), total, result in zip(statistics, totals, results, strict=True):
                result.append(statistic.combine((total.T @ weights).T))
        return [
            _estimate(statistic, np.concatenate(result), clusters)
            for (statistic, _), result in zip(statistics, results, strict=True)
        ]


def _estimate(statistic: Statistic, results: Floats, clusters: int) -> Estimate:
    size = statistic.size
    if size is None:
        return Estimate(float(results[0]), results[1:], clusters, statistic.limits)
    # A gap's draws keep the signs that the data has, so that they may cross 0 and not bounce off.
    value, errors, step = float(size(results[:1])[0]), results[1:] - results[0], 1e-6
    draws = value + (size(results[0] + step * errors) - value) / step
    bias = float(np.nanmean(size(results[1:]) - draws))
    return Estimate(value, draws, clusters, statistic.limits, size(errors), bias)


def average(estimates: Sequence[Estimate]) -> Estimate:
    """The mean of a metric over variants, resample by resample."""
    first = estimates[0]
    noises = [estimate.noise for estimate in estimates if estimate.noise is not None]
    return Estimate(
        float(np.mean([estimate.value for estimate in estimates])),
        np.mean([estimate.draws for estimate in estimates], axis=0),
        first.clusters,
        first.limits,
        np.mean(noises, axis=0) if noises else None,
        float(np.mean([estimate.bias for estimate in estimates])),
    )


Metric = Callable[[pd.DataFrame], Statistic]


def measure(
    table: pd.DataFrame, metrics: dict[str, Metric], resamples: int, seed: int
) -> dict[str, tuple[Estimate | None, str]]:
    """Each metric's estimate and note on a sentence table; None and the reason if undefined."""
    numbers, names = pd.factorize(table["cluster"], sort=True)
    variants = [rows for _, rows in table.assign(cluster=numbers).groupby("variant")]
    found: dict[str, tuple[Estimate | None, str]] = {}
    defined = {}
    for name, metric in metrics.items():
        try:
            defined[name] = [(metric(rows), rows["cluster"].to_numpy()) for rows in variants]
        except Undefined as reason:
            found[name] = (None, f"{reason}{' in some variant' * (len(variants) > 1)}")
    every = [statistic for statistics in defined.values() for statistic in statistics]
    estimates = iter(bootstrap(every, len(names), resamples, seed))
    for name, statistics in defined.items():
        found[name] = (average([next(estimates) for _ in statistics]), statistics[0][0].note)
    return {name: found[name] for name in metrics}


def rank_with_range(differences: Sequence[Estimate], sign: int) -> tuple[int, int, int]:
    """A run's (rank, best, worst) from its lead over each rival; `sign` is +1 if more is better.

    The best rank puts it behind only the rivals that beat it with an interval clear of 0, and the
    worst ahead of only those that it beats in that way.
    """
    leads = np.multiply(sign, [difference.interval() for difference in differences])
    return (
        1 + sum(sign * difference.value < -1e-12 for difference in differences),
        1 + int((leads.max(axis=1) < -1e-9).sum()),
        1 + len(leads) - int((leads.min(axis=1) > 1e-9).sum()),
    )
