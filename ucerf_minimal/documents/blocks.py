"""Results in blocks, one for each data set and subset. Tables and charts are laid out from them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from ..analysis.measuring import DIFFERENCE
from ..bias.evidence import ALPHA, families
from ..kinds import KINDS
from ..schema import KIND, Note
from .document import Document
from .labels import DECLARED, heading
from .notes import each_note, interval, meaning, some, word
from .run_names import Name

MARK = "†"
CLEAR = Note("outcome", clear=True)  # a difference has only its interval and p to go by
NUMBERS = ["value", "low", "high"]
KEPT = ["run", "versus", "subset", "metric", "sample", "fit", "notes", "pairs", *NUMBERS, "p_holm"]
KEPT += ["_metric", KIND]


class Block(NamedTuple):
    """Each row has a `label`, its metric's `title` and `family`, and its numbers as `text`.

    A difference has a run as its `versus`.
    """

    caption: str
    rows: pd.DataFrame


def is_report(table: pd.DataFrame) -> bool:
    """Whether each row is a metric of a run."""
    return {"run", "subset", "metric", "pairs", "notes"} <= set(table)


def blocks(document: Document, brief: bool = False) -> Iterator[Block]:
    """Every value and paired difference; or if `brief`, those of the headline metrics."""
    rows = _rows(document.results)
    names = {run: document.name(run) for run in {*rows["run"], *rows["versus"]} - {""}}
    rivals = rows.loc[rows["versus"] != "", ["run", "versus"]].drop_duplicates().to_numpy()
    if any(names[run].setting != names[versus].setting for run, versus in rivals):
        names = {run: Name(str(name)) for run, name in names.items()}  # so they share a block
    rows["setting"] = rows["run"].map(lambda run: names[run].setting)
    for column in ("run", "versus"):
        rows[column] = rows[column].map(lambda run: run and names[run].row)
    for (setting, subset, _), part in rows.groupby(["setting", "subset", KIND], sort=False):
        if brief and not document.chosen:
            part = headline(part)
        yield _labelled(part, [str(setting), f"{subset} subset"])


def headline(rows: pd.DataFrame) -> pd.DataFrame:
    """The few metrics to read first. Calibration and flips have no others."""
    if not (kind := KINDS.get(rows[KIND].iloc[0])):
        return rows
    defined = set(rows["family"][rows["value"].notna()])
    wanted = [next((name for name in place if name in defined), "") for place in kind.headline]
    place = rows["family"].map({name: number for number, name in enumerate(wanted)})
    return rows.loc[place.dropna().sort_values(kind="stable").index]


def footnotes(rows: pd.DataFrame, kind: str | None = None) -> Iterator[str]:
    """What must be said of a block's rows, each thing once; or only the notes of a `kind`."""
    rows = rows[rows["notes"].notna()]  # a difference beside its runs' values has none of its own
    for key in () if kind else ("sample", "fit"):
        for text, alike in rows.groupby(rows[key].map(word)):
            if text:
                yield f"{'; '.join(alike['run'].unique())}: {text!s}."

    def general(notes: tuple[Note, ...]) -> tuple[Note, ...]:
        """A signed measure gets the meaning of its sign, and its outcome only where clear."""
        clear = [note for note in notes if note.kind == "outcome" and note.values["clear"]]
        return (*clear, *map(meaning, notes))

    defined = rows.dropna(subset="value")["metric"].nunique()
    for note, undefined, alike in each_note(rows.assign(notes=rows["notes"].map(general))):
        metrics, labels = alike["title"].unique(), alike["label"].unique()
        whole = not undefined and len(metrics) == defined > 1
        names = "All" if whole else "; ".join(metrics)
        if len(labels) < rows["label"].nunique():
            names += f" ({some(labels, separator='; ')})"
        if kind in (None, note.kind):
            yield f"{names}: {'undefined, as ' if undefined else ''}{word(note)}."


def kind_in(rows: pd.DataFrame) -> list[str]:
    """The sentence that states the kind of study. Calibration and flips have none."""
    kind = KINDS.get(rows[KIND].iloc[0]) if KIND in rows else None
    return [f"This is {kind.description}."] if kind else []


def key(rows: pd.DataFrame) -> Iterator[str]:
    """How to read a block's numbers."""
    yield from kind_in(rows)
    if rows["low"].notna().any():
        yield "Brackets hold 95% bootstrap intervals."
    if (rows["versus"] != "").any():
        yield "Differences are paired, on the pairs that two runs share."
    if rows["p_holm"].notna().any():
        yield f"{MARK} marks a lean or difference that is clear of 0 after Holm's correction."


def outcome_in(notes: tuple[Note, ...] | None) -> Note | None:
    """The note that says which way a signed measure points."""
    return next((note for note in notes or () if note.kind == "outcome"), None)


def slice_names(results: pd.DataFrame, end: str) -> Any:
    """Each row's slice in words, such as "referent: first". Its column stands just before `end`."""
    by = results.columns[list(results).index(end) - 1]
    return "" if by == "subset" else f"{by}: " + results[by].replace("", "(blank)")


def _rows(results: pd.DataFrame) -> pd.DataFrame:
    """The values, and after them a report's differences in the same columns."""
    rows = results.reindex(columns=KEPT).assign(place=slice_names(results, "metric"))
    # Calibration that was recorded with a run has only its metrics' names.
    rows["_metric"] = rows["_metric"].astype(object).fillna(rows["metric"].map(DECLARED))
    both = list(zip(rows["metric"], rows["_metric"], strict=True))
    rows["title"] = [
        ", ".join(filter(None, [heading(name, own), own.member])) for name, own in both
    ]
    rows = rows.assign(family=families(rows), **{KIND: rows[KIND].astype(object).fillna("")})
    if "difference" not in results:
        return rows.assign(versus=results.get("versus", ""))
    theirs = results.reindex(columns=[*DIFFERENCE, "shared_pairs", "difference_p_holm"])
    theirs = theirs.set_axis([*NUMBERS, "pairs", "p_holm"], axis=1)
    differences = rows.assign(**theirs, notes=None).dropna(subset="value")
    return pd.concat([rows.assign(versus=""), differences], ignore_index=True)


def _labelled(rows: pd.DataFrame, caption: list[str]) -> Block:
    """What all the rows share goes in the caption, and the rest in their labels."""
    label = rows["run"].where(rows["versus"] == "", rows["run"] + " minus " + rows["versus"])
    if (rows["place"] != "").any() and label.nunique() == 1:
        caption, label = [label.iloc[0], *caption], rows["place"]
    elif (rows["place"] != "").any():
        label = label + ", " + rows["place"]
    pairs = rows["pairs"].map(lambda count: "1 pair" if count == 1 else f"{count:,.0f} pairs")
    if pairs.nunique() == 1:
        each = " each" if rows["place"].nunique() > 1 else ""
        caption = [*caption, pairs.iloc[0] + each]
    else:
        label = label + " (" + pairs + ")"
    texts = [
        "–" if pd.isna(value) else interval(value, low, high).replace("-", "−")
        for value, low, high in rows[NUMBERS].to_numpy().tolist()
    ]
    clear = (rows["p_holm"] < ALPHA) & (rows["low"] * rows["high"] > 0)
    clear &= rows["notes"].map(lambda notes: (outcome_in(notes) or CLEAR).values["clear"])
    text = texts + clear.map({True: MARK, False: ""})
    if not caption[0]:
        caption[1] = f"The {caption[1]}"
    return Block(", ".join(filter(None, caption)), rows.assign(label=label, text=text))
