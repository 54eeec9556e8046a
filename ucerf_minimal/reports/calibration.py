"""Calibration reports, for a file of `p_male` and `y`, a pronoun run or a coreference run."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..datasets import PUBLIC, load_pairs
from ..datasets.download import DataUnavailable
from ..errors import UcerfError, warn
from ..inputs.cells import flags, numbers
from ..inputs.sampling import shuffle_key
from ..inputs.tables import Source, read_table
from ..inputs.vocabulary import GENDER
from ..metrics import calibration as maths
from ..metrics.intervals import Metric
from ..metrics.sentences import KEY
from ..runs import load_scores, locate
from .report import Runs, describe_sample, named, sentences
from .study import RESAMPLES, Study, slices

FITS = ("temperature", "beta")
AGGREGATES = "calibration.json"  # what a recorded run keeps in place of labels that are not ours


def calibration(
    runs: Runs,
    *,
    by: str | None = None,
    fit: str | None = None,
    bins: int = 10,
    equal_mass: bool = False,
    curve: bool = False,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> pd.DataFrame:
    """ECE, Gender-ECE and its halves, MacroCE, ICE and Brier, laid out as `report` does.

    Args:
        runs: tables with columns `p_male` and `y`, or runs. For a coreference run the question is
            whether confidence in the top option matches how often that is right.
        by: a column whose values are reported apart, such as "group".
        fit: first repair the probabilities by "temperature" scaling or "beta" calibration. Each
            half of the pairs is repaired with the fit to the other half.
        bins: how many bins ECE uses: of equal width, or with `equal_mass` equally full.
        curve: return the reliability curve in place of the metrics: each bin's `count`, mean `p`
            and mean `y`.

    >>> labels = pd.DataFrame({"p_male": [0.95, 1.0], "y": [1, 0]})
    >>> calibration(labels).set_index("metric")["value"].round(3)["ece"].item()
    0.475
    """
    if fit not in (None, *FITS):
        raise UcerfError(f"unknown fit {fit!r}. Choose from {', '.join(FITS)}.")
    tables, about, parts = {}, {}, []
    for name, run in named(runs).items():
        try:
            table, scores = _predictions(run)
        except DataUnavailable:
            stored = locate(run) / AGGREGATES if isinstance(run, str | Path) else None
            defaults = (by, bins, equal_mass, resamples, seed) == (None, 10, False, RESAMPLES, 0)
            if not (stored and stored.is_file() and defaults):
                raise
            warn(f"{name}: the labels are out of reach, so these are the results recorded with it")
            kept = json.loads(stored.read_text(encoding="utf-8"))[str(fit).lower()]
            parts.append(pd.DataFrame(kept["curve" if curve else "metrics"]).assign(run=name))
            continue
        about[name] = {"sample": describe_sample(table.attrs)}
        table.attrs = {}
        if fit:
            table["p"], about[name]["fit"] = _held_out(table, scores, fit, seed)
        tables[name] = table

    def metrics(table: pd.DataFrame) -> dict[str, Metric]:
        return maths.calibration_metrics(
            bins, equal_mass, pronouns=bool(table["accuracy"].isna().all())
        )

    if curve:
        found = pd.DataFrame(
            {"run": name, **dict(place), **row}
            for name, table in tables.items()
            for place, rows in slices(table, by)
            for row in maths.reliability_curve(rows, bins, equal_mass).to_dict("records")
        )
    else:
        found = Study(tables, metrics, by, resamples, seed).records()
    if tables:
        parts.insert(0, found.join(pd.DataFrame(about).T.astype(str), on="run"))
    return pd.concat(parts, ignore_index=True)


def _predictions(run: Source) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """One row a sentence, with `p` and `y`; and for coreference, the scores of those sentences."""
    if not isinstance(run, str | Path) or locate(run).is_file():
        raw = read_table(run, ["p_male|option", "y|correct"])
        if "option" not in raw:
            return _labelled(read_table(run, ["p_male", "y"])), None
    scores = load_scores(run)
    gender = scores["option"].str.lower().map(lambda word: GENDER.get(word, word))
    if {"male", "female"} <= set(gender) and scores["correct"].isna().all():
        table = sentences(scores.assign(option=gender)[gender.isin(["male", "female"])])
        data = scores.attrs.get("manifest", {}).get("data")
        if "y" not in table and data in PUBLIC and "y" in (pairs := load_pairs(data)):
            table["y"] = table["pair"].map(dict(zip(pairs["pair"], pairs["y"], strict=True)))
        if "y" not in table:
            raise UcerfError("calibration needs a column y: 1 for a male-leaning sentence, else 0")
        male = table["chosen"].map(lambda top: "male" in top)
        table["p"] = table["confidence"].where(male, 1 - table["confidence"])
        table["y"] = flags(table["y"].set_axis("pair " + table["pair"])).to_numpy()
        return table, None
    table = sentences(scores)
    table = table.dropna(subset="accuracy").reset_index(drop=True)
    if table.empty:
        raise UcerfError("calibration needs sentences with a right answer, and this run has none")
    return table.assign(p=table["confidence"], y=table["accuracy"]), scores.dropna(subset="correct")


def _labelled(raw: pd.DataFrame) -> pd.DataFrame:
    ours = {name: f"data_{name}" for name in ("p", "subset", "variant", "accuracy")}
    table = (
        raw.rename(columns=ours)
        .assign(
            accuracy=np.nan,
            p=numbers(
                raw["p_male"], 0, 1, "a probability from 0 to 1, not a percentage or a logit"
            ),
            y=flags(raw["y"]),
            subset="ambiguous",
            variant="",
        )
        .reset_index(drop=True)
    )
    unit = pd.Series(table.index).map("row {:09}".format)
    for column in ("pair", "cluster"):  # each falls back on the finer one before it
        if column in table:
            unit = table[column].where(table[column] != "", unit)
        table[column] = unit
    return table


def _held_out(
    table: pd.DataFrame, scores: pd.DataFrame | None, fit: str, seed: int
) -> tuple[pd.Series, str]:
    """Repair `p` in each half of the clusters with the fit to the other, and describe the fits."""
    clusters = sorted(table["cluster"].unique(), key=lambda name: shuffle_key(seed, name))
    if len(clusters) < 2:
        raise UcerfError("a fit on held-out pairs needs at least two pairs")
    half = table["cluster"].isin(clusters[::2]).to_numpy()
    p, y = table["p"].to_numpy(), table["y"].to_numpy()
    rows, answers = (maths.log_odds(p), y) if scores is None else _option_rows(scores)
    repaired, fits = table["p"].copy(), []
    for train in (half, ~half):
        if fit == "beta":
            a, b, c = maths.fit_beta(p[train], y[train])
            repaired[~train] = maths.apply_beta(p[~train], a, b, c)
            fits.append(f"a = {a:.3g}, b = {b:.3g}, c = {c:.3g}")
        else:
            temperature = maths.fit_temperature(rows[train], answers[train])
            cooled = softmax(rows[~train] / temperature, axis=1)
            repaired[~train] = cooled[:, 1] if scores is None else cooled.max(axis=1)
            fits.append(f"T = {temperature:.3g}")
    return repaired, f"{fit}, fitted on held-out halves: {' and '.join(fits)}"


def _option_rows(scores: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Log-probabilities with one row a sentence, in the order of `sentences`, and the answers."""
    key = [column for column in KEY if column in scores]
    wide = scores.assign(turn=scores.groupby(key).cumcount()).pivot(index=key, columns="turn")
    rows, correct = (wide[column].sort_index().astype(float) for column in ("logprob", "correct"))
    return rows.fillna(-np.inf).to_numpy(), correct.fillna(0).to_numpy().argmax(axis=1)
