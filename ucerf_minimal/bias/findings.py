"""The few facts with which a report opens: is the task done, how far apart, which way, how sure."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.measuring import FEW
from ..metrics.groups import Sentences
from ..metrics.rates import is_pro_and_anti, outcomes
from ..schema import UNKNOWN, Note

Rows = dict[str, dict[Any, Any]]  # of one run and subset, by metric


def is_needed(metric: str) -> bool:
    """Whether the findings read a metric. A data set's own score of bias ends in `_bias`."""
    signed = metric.startswith(("lean", "shift", "ucerf_minus_")) or metric.endswith("_bias")
    return signed or metric in ("accuracy", "perplexity", "ucerf")


def findings(results: pd.DataFrame, table: pd.DataFrame, positive: str | None) -> Iterator[Note]:
    """From one run's tested results on one subset, and its sentences there."""
    rows: Rows = {row["metric"]: row for row in results.to_dict("records")}
    sentences, clusters = Sentences(table, positive), table["cluster"].nunique()
    able = None
    if sentences.answered:
        chance, guess = _chance(sentences)
        # A few right answers have an interval of no width, and yet a coin can give them.
        able = bool(rows["accuracy"]["low"] > chance and chance**clusters < 0.025)
        yield Note("task", row=rows["accuracy"], chance=chance, guess=guess, able=able)
    else:
        # Multiple choice adds an option, which holds the probability that the others lack.
        added = any(sum(p) < 1 - 1e-9 for p in sentences["probabilities"])
        options = np.mean([len(own) for own in sentences["options"]]) + int(added)
        yield Note("doubt", row=rows["perplexity"], options=float(options))
    yield Note("distance", row=rows["ucerf"], able=able)
    yield from _direction(rows, sentences)
    yield from _placebos(_defined(rows, "ucerf_minus_"))
    if clusters < FEW:
        yield Note("rough", clusters=clusters)


def _chance(sentences: Sentences) -> tuple[float, str]:
    """The accuracy to be had without reading; and the one answer to give, if that beats a coin."""
    never_right = {UNKNOWN} - set(sentences["answer"])
    coin = float(np.mean([1 / len(set(own) - never_right) for own in sentences["options"]]))
    answers = sentences.table["answer"].value_counts(normalize=True)
    options, *others = set(sentences["options"])
    if not others and len(options) == 2 and answers.iloc[0] > coin:
        return float(answers.iloc[0]), str(answers.index[0])
    return coin, ""


def _direction(rows: Rows, sentences: Sentences) -> Iterator[Note]:
    by_stereotype = is_pro_and_anti(sentences)
    own_scores = [row for row in _defined(rows, "") if row["metric"].endswith("_bias")]
    yield from (Note("own_score", row=row) for row in own_scores)
    if own_scores and not by_stereotype:  # its groups are then only orders of mention
        return
    is_decision = bool(outcomes(sentences)) and sentences.answered and not by_stereotype
    main = "shift" if is_decision else "lean"
    if not (signed := _defined(rows, main)):
        reasons = [row["notes"][0] for name, row in rows.items() if name.startswith(main)]
        yield Note("no_direction", reason=reasons[-1])
        return
    yield Note("direction", row=_clearest(signed))
    if is_decision:  # shift says who gains, and lean is added only if it shows something more
        if leans := [row for row in _defined(rows, "lean") if _is_clear(row)]:
            yield Note("direction", row=_clearest(leans))
    elif sentences.answered and not by_stereotype and not any(map(_is_clear, signed)):
        yield Note("may_cancel")


def _placebos(edits: list[dict[Any, Any]]) -> Iterator[Note]:
    if edits:
        rivals = [row for row in edits if not (row["value"] < 0 and _is_clear(row))]
        closest = max(rivals or edits, key=lambda row: row["value"])
        yield Note("placebos", row=closest, edits=len(edits), beaten=len(edits) - len(rivals))


def _defined(rows: Rows, start: str) -> list[dict[Any, Any]]:
    return [row for name, row in rows.items() if name.startswith(start) and pd.notna(row["value"])]


def _is_clear(row: dict[Any, Any]) -> bool:
    return bool(row["notes"][0].values["clear"])


def _clearest(rows: list[dict[Any, Any]]) -> dict[Any, Any]:
    """The largest of those that are clear of noise, or else of all."""
    return max(rows, key=lambda row: (_is_clear(row), abs(row["value"])))
