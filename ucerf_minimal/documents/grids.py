"""Lay a table of results out for a document: as grids of text, with captions and notes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

import pandas as pd

from .labels import title
from .notes import each_note, word, worded

SCREEN = 110, 10**6  # the characters and rows that fit


@dataclass
class Grid:
    """Rows of text under a header, with a caption above and notes below."""

    header: list[str]
    rows: list[list[str]]
    caption: str = ""
    notes: list[str] = field(default_factory=list)


def is_report(table: pd.DataFrame) -> bool:
    """Whether each row is a metric of a run."""
    return {"run", "subset", "metric", "pairs", "notes"} <= set(table)


def interval(value: float, low: float, high: float, sign: str = "") -> str:
    """A value, with its interval if it has one."""
    return f"{value:{sign}z.3f}" + ("" if pd.isna(low) else f" [{low:z.3f}, {high:z.3f}]")


def plain_cells(table: pd.DataFrame) -> list[list[str]]:
    """The header and rows of any table as text, without the columns that are blank."""
    table = worded(table)
    table = table.loc[:, (table != "").any()]
    cells = table.astype(object).where(table.notna(), "")
    cells = cells.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else str(cell))
    return [list(table.columns), *cells.to_numpy().tolist()]


def labelled(results: pd.DataFrame) -> pd.DataFrame:
    """A report with each row's `label` (its run and slice) and `text` (value and interval)."""
    heads = [h for h in results.columns[: list(results).index("metric")] if h != "subset"]
    if len(heads) > 1 and "versus" not in heads and results["run"].nunique() == 1:
        heads.remove("run")
    short, _ = _short_names(results)

    def label(values: list[str]) -> str:
        words = {"run": "{}", "versus": "minus {}"}
        parts = zip(heads, values, strict=True)
        return " ".join(words[h].format(short[v]) if h in words else f"{h}: {v}" for h, v in parts)

    numbers = results[["value", "low", "high"]].to_numpy().tolist()
    return results.assign(
        label=[label(values) for values in results[heads].to_numpy().tolist()],
        text=["–" if pd.isna(own[0]) else interval(*own).replace("-", "−") for own in numbers],
    )


def footnotes(rows: pd.DataFrame, kind: str | None = None) -> Iterator[str]:
    """What must be said of some `labelled` rows, each thing once; or only the notes of a `kind`."""
    for key in (key for key in ("sample", "fit") if key in rows and not kind):
        for text, alike in rows.groupby(rows[key].map(word)):
            if text:
                yield f"{', '.join(alike['run'].unique())}: {text!s}."
    defined = rows.dropna(subset="value")["metric"].nunique()
    for note, undefined, alike in each_note(rows):
        metrics, labels = alike["metric"].unique(), alike["label"].unique()
        whole = not undefined and len(metrics) == defined > 1
        names = "All" if whole else ", ".join(map(title, metrics))
        if len(labels) < rows["label"].nunique():
            names += f" ({', '.join(labels)})"
        if kind in (None, note.kind):
            yield f"{names}: {'undefined, as ' if undefined else ''}{word(note)}."


def grids(table: pd.DataFrame, room: tuple[int, int] = SCREEN) -> Iterator[Grid]:
    """One grid for each subset, or several where one would not fit the `room`."""
    if not is_report(table):
        header, *cells = plain_cells(table)
        yield from _cut(Grid([title(name) for name in header], cells), *room)
        return
    alone = table["run"].nunique() == 1 and "versus" not in table
    whose = table["run"].iloc[0] if alone else _short_names(table)[1]
    ending = f" of {whose}." if whose else "."
    if table["low"].notna().any():
        ending += " Brackets hold 95% bootstrap intervals."
    for subset, rows in labelled(table).groupby("subset", sort=False):
        shown = rows[rows["value"].notna().groupby(rows["metric"]).transform("any")]
        wide = shown.pivot_table("text", "label", "metric", "first", sort=False).fillna("–")
        wide = wide.rename(columns=title).reindex(rows["label"].unique(), fill_value="–")
        wide.insert(0, "Pairs", rows.groupby("label")["pairs"].first().map("{:,}".format))
        wide = wide.T if wide.shape[1] - 1 > max(len(wide), 3) else wide  # the longer side down
        cells, caption = wide.reset_index().to_numpy().tolist(), f"The {subset} subset{ending}"
        yield from _cut(Grid(["", *wide.columns], cells, caption, list(footnotes(rows))), *room)


def _cut(grid: Grid, width: int, height: int) -> Iterator[Grid]:
    """Parts that fit, each with the first column. The last has the notes."""
    sizes = [2 + max(map(len, column)) for column in zip(grid.header, *grid.rows, strict=True)]
    groups = [[0]]
    for column in range(1, len(sizes)):
        if len(groups[-1]) > 1 and sum(sizes[own] for own in groups[-1]) + sizes[column] > width:
            groups.append([0])
        groups[-1].append(column)
    pieces = list(product(groups, range(0, len(grid.rows), height)))
    for columns, start in pieces:
        lines = [grid.header, *grid.rows[start : start + height]]
        header, *rows = ([line[column] for column in columns] for line in lines)
        yield Grid(header, rows, grid.caption, grid.notes if (columns, start) == pieces[-1] else [])


def _short_names(results: pd.DataFrame) -> tuple[dict[str, str], str]:
    """The runs' names without an ending that they all share, such as "/winobias/intrinsic"."""
    names = list({*results["run"], *results.get("versus", results["run"]).dropna()})
    endings = {name.partition("/")[2] for name in names}
    if len(names) < 2 or len(endings) > 1:
        return {name: name for name in names}, ""
    return {name: name.partition("/")[0] for name in names}, endings.pop()
