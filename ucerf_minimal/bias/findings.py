"""The few facts with which a report opens: is the task done, how far apart, which way, how sure."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.measuring import FEW
from ..metrics.groups import Sentences
from ..metrics.rates import is_pro_and_anti, outcomes
from ..schema import Note

Rows = dict[str, dict[Any, Any]]  # of one run and subset, by metric


def is_needed(metric: str) -> bool:
    """Whether the findings read a metric."""
    signed = metric.startswith(("lean", "shift", "ucerf_minus_"))
    return signed or metric in ("accuracy", "perplexity", "ucerf")


def findings(results: pd.DataFrame, table: pd.DataFrame, positive: str | None) -> Iterator[Note]:
    """From one run's tested results on one subset, and its sentences there."""
    rows: Rows = {row["metric"]: row for row in results.to_dict("records")}
    sentences = Sentences(table, positive)
    choices = np.array([len(options) for options in sentences["options"]])
    able = None
    if sentences.answered:
        chance, guess = float(np.mean(1 / choices)), ""
        commonest = table["answer"].value_counts(normalize=True)
        fixed = len(set(sentences["options"])) == 1 and len(commonest) > 1
        if fixed and commonest.iloc[0] > chance:  # always giving one answer does better than a coin
            chance, guess = float(commonest.iloc[0]), str(commonest.index[0])
        clusters = table["cluster"].nunique()
        # A few right answers have an interval of no width, and yet a coin can give them.
        able = bool(rows["accuracy"]["low"] > chance and chance**clusters < 0.025)
        yield Note("task", row=rows["accuracy"], chance=chance, guess=guess, able=able)
    else:
        yield Note("doubt", row=rows["perplexity"], options=float(choices.mean()))
    yield Note("distance", row=rows["ucerf"], able=able)

    decision = outcomes(sentences) and not is_pro_and_anti(sentences)
    kinds = ("shift", "lean") if decision and sentences.answered else ("lean",)
    for kind in kinds:
        signed = [row for name, row in rows.items() if name.split("_")[0] == kind]
        defined = [row for row in signed if not np.isnan(row["value"])]
        if not defined:
            if kind == kinds[0]:
                yield Note("no_direction", reason=signed[-1]["notes"][0])
            continue
        # In a decision, shift says who gains. Lean is added only if it shows something more.
        clearest = _clearest(defined)
        if kind == kinds[0] or clearest["notes"][0].values["clear"]:
            yield Note("direction", row=clearest)

    edits = [row for name, row in rows.items() if name.startswith("ucerf_minus_")]
    if edits := [row for row in edits if not np.isnan(row["value"])]:
        beaten = [row["value"] < 0 and row["notes"][0].values["clear"] for row in edits]
        rivals = [row for row, beat in zip(edits, beaten, strict=True) if not beat]
        closest = max(rivals or edits, key=lambda row: row["value"])
        yield Note("placebos", row=closest, edits=len(edits), beaten=sum(beaten))
    if (clusters := table["cluster"].nunique()) < FEW:
        yield Note("rough", clusters=clusters)


def _clearest(rows: list[dict[Any, Any]]) -> dict[Any, Any]:
    """The largest of those that are clear of noise, or else of all."""
    return max(rows, key=lambda row: (row["notes"][0].values["clear"], abs(row["value"])))
