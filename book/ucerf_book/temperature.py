"""Chapter 13's temperature experiments, on scores tables with two options a sentence."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

import ucerf_minimal as um
from ucerf_minimal.inputs.sampling import sample
from ucerf_minimal.metrics.calibration import fit_temperature


def at(scores: pd.DataFrame, temperature: float) -> pd.DataFrame:
    """The scores that the model would give at a temperature, renormalised over the options."""
    scaled = scores["logprob"] / temperature
    sentence = [scores["pair"], scores["group"]]
    scaled -= scaled.groupby(sentence).transform("max")
    total = pd.Series(np.exp(scaled)).groupby(sentence).transform("sum")
    return scores.assign(logprob=scaled - np.log(total))


def sweep(
    runs: Mapping[str, str], temperatures: Sequence[float], metrics: Sequence[str]
) -> pd.DataFrame:
    """A report on each run's unambiguous pairs at each temperature."""
    tables = {name: _unambiguous(run) for name, run in runs.items()}
    return pd.concat(
        um.report({name: at(scores, t)}, metrics=metrics, resamples=300).assign(temperature=t)
        for name, scores in tables.items()
        for t in temperatures
    )


def _unambiguous(run: str) -> pd.DataFrame:
    scores = um.load_scores(run).query("subset == 'unambiguous'")
    scores.attrs = {}
    return scores


def halves(run: str) -> tuple[float, pd.DataFrame]:
    """The temperature that calibrates half of a run's unambiguous pairs, and the other half."""
    scores = _unambiguous(run)
    fitting = sample(scores, scores["pair"].nunique() // 2).sort_values(
        ["pair", "group", "correct"]
    )
    rows = fitting["logprob"].to_numpy().reshape(-1, 2)  # the right option comes second
    return fit_temperature(rows, np.ones(len(rows))), scores.drop(fitting.index)
