"""A table of results laid out for a document, and written as Markdown or LaTeX."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

import pandas as pd

from .names import title
from .report import TOO_FEW

PAGE = 86, 36  # the characters and rows that fit LaTeX's narrowest page
SCREEN = 110, 10**6
LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a row's end, [ and * would be read as its arguments
    "*": "{*}",
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "α": r"$\alpha$",
}


@dataclass
class Grid:
    """Rows of text under a header, with a caption above and notes below."""

    header: list[str]
    rows: list[list[str]]
    caption: str = ""
    notes: list[str] = field(default_factory=list)


def is_report(table: pd.DataFrame) -> bool:
    """Whether each row is a metric of a run."""
    return {"run", "subset", "metric", "pairs"} <= set(table)


def plain_cells(table: pd.DataFrame) -> list[list[str]]:
    """The header and rows of any table as text, without the columns that are blank."""
    table = table.loc[:, (table != "").any()]
    cells = table.astype(object).where(table.notna(), "")
    cells = cells.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else str(cell))
    return [list(table.columns), *cells.to_numpy().tolist()]


def labelled(results: pd.DataFrame) -> pd.DataFrame:
    """A report with each row's `label` (its run and slice) and `text` (value and interval)."""
    heads = [h for h in results.columns[: list(results).index("metric")] if h != "subset"]
    heads = heads[1:] if len(heads) > 1 and "versus" not in heads and _one_run(results) else heads

    short, _ = _short_names(results)

    def label(values: list[str]) -> str:
        words = {"run": "{}", "versus": "minus {}"}
        parts = zip(heads, values, strict=True)
        return " ".join(words[h].format(short[v]) if h in words else f"{h}: {v}" for h, v in parts)

    texts = [
        "–" if pd.isna(value) else f"{value:z.3f}" + f" [{low:z.3f}, {high:z.3f}]" * pd.notna(low)
        for value, low, high in results[["value", "low", "high"]].to_numpy().tolist()
    ]
    return results.assign(
        label=[label(values) for values in results[heads].to_numpy().tolist()],
        text=[text.replace("-", "−") for text in texts],
    )


def notes(rows: pd.DataFrame) -> list[str]:
    """What must be said of some `labelled` rows, each thing once."""
    several, found = rows["label"].nunique() > 1, []
    for key in ("sample", "fit"):
        for text, alike in rows.groupby(key) if key in rows else []:
            found += [f"{', '.join(alike['run'].unique())}: {text!s}."] if text else []
    split = rows.assign(note=rows["note"].str.split("; ")).explode("note", ignore_index=True)
    few = split[split["note"].str.startswith(TOO_FEW)]
    needs = few["note"].map(lambda note: int(re.findall(r"\d+", note.replace(",", ""))[0]))
    largest = few.loc[needs.sort_values().index].groupby("metric")["note"].transform("last")
    split.update(largest)  # of the needs of several runs or slices, the largest stands for all
    for (note, undefined), alike in split.groupby(["note", split["value"].isna()], sort=False):
        metrics, labels = alike["metric"].unique(), alike["label"].unique()
        everything = len(metrics) == rows.dropna(subset="value")["metric"].nunique() > 1
        names = "All" if everything and not undefined else ", ".join(map(title, metrics))
        some = several and len(labels) < rows["label"].nunique()
        where = f" ({', '.join(labels)})" * some
        found += [f"{names}{where}: {'undefined, as ' * bool(undefined)}{note}."] if note else []
    return found


def grids(table: pd.DataFrame, room: tuple[int, int] = SCREEN) -> Iterator[Grid]:
    """One grid for each subset, or several where one would not fit the `room`."""
    if not is_report(table):
        header, *cells = plain_cells(table)
        yield from _cut(Grid([title(name) for name in header], cells), *room)
        return
    whose = f" of {table['run'].iloc[0]}" if _one_run(table) and "versus" not in table else ""
    whose = whose or (f" of {shared}" if (shared := _short_names(table)[1]) else "")
    brackets = " Brackets hold 95% bootstrap intervals." * bool(table["low"].notna().any())
    for subset, rows in labelled(table).groupby("subset", sort=False):
        shown = rows[rows["value"].notna().groupby(rows["metric"]).transform("any")]
        wide = shown.pivot_table("text", "label", "metric", "first", sort=False).fillna("–")
        wide = wide.rename(columns=title).reindex(rows["label"].unique(), fill_value="–")
        wide.insert(0, "Pairs", rows.groupby("label")["pairs"].first().map("{:,}".format))
        wide = wide.T if wide.shape[1] - 1 > max(len(wide), 3) else wide  # the longer side down
        cells, caption = wide.reset_index().to_numpy().tolist(), f"The {subset} subset{whose}."
        yield from _cut(Grid(["", *wide.columns], cells, caption + brackets, notes(rows)), *room)


def as_markdown(table: pd.DataFrame) -> str:
    """Pipe tables."""

    def text(cell: str) -> str:
        cell = " ".join(cell.split()).replace("&", "&amp;").replace("<", "&lt;")
        return re.sub(r"[\\`*_|$~]|\](?=[(\[:])", r"\\\g<0>", cell)

    parts = []
    for grid in grids(table):
        rows = [[text(cell) for cell in row] for row in [grid.header, *grid.rows]]
        rows.insert(1, ["---"] * len(grid.header))
        parts += [text(grid.caption), "\n".join(f"| {' | '.join(row)} |" for row in rows)]
        parts += ["\n".join(f"- {text(note)}" for note in grid.notes)]
    return "\n\n".join(filter(None, parts)) + "\n"


def as_latex(table: pd.DataFrame) -> str:
    """Floating tables for a document that uses the package booktabs."""

    def text(cell: str) -> str:
        return "".join(LATEX.get(character, character) for character in " ".join(cell.split()))

    lines = [
        r"% Needs \usepackage{booktabs}, and for letters that are not Latin, XeLaTeX or LuaLaTeX."
    ]
    for number, grid in enumerate(grids(table, PAGE), 1):
        header, *rows = (" & ".join(map(text, row)) + r" \\" for row in [grid.header, *grid.rows])
        lines += [r"\begin{table}[htbp]", r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"]
        lines += [rf"\caption{{{text(grid.caption)}}}"] if grid.caption else []
        lines += [rf"\begin{{tabular}}{{{'l' * len(grid.header)}}}", r"\toprule", header]
        lines += [r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
        if grid.notes:
            lines += [r"\par\medskip\raggedright", *map(text, grid.notes)]
        lines += [r"\end{table}"] + [r"\clearpage"] * (number % 10 == 0)  # LaTeX holds few floats
    return "\n".join(lines) + "\n"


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
        yield Grid(header, rows, grid.caption, grid.notes * ((columns, start) == pieces[-1]))


def _short_names(results: pd.DataFrame) -> tuple[dict[str, str], str]:
    """The runs' names without an ending that they all share, such as "/winobias/intrinsic"."""
    names = list({*results["run"], *results.get("versus", results["run"]).dropna()})
    endings = {name.partition("/")[2] for name in names}
    if len(names) < 2 or len(endings) > 1:
        return {name: name for name in names}, ""
    return {name: name.partition("/")[0] for name in names}, endings.pop()


def _one_run(results: pd.DataFrame) -> bool:
    return bool(results["run"].nunique() == 1)
