"""A table of results in each format. Text and JSON are written here."""

import json
import textwrap
from collections.abc import Callable, Iterator

import pandas as pd

from ..inputs.spreadsheets import write_csv
from .names import HINTS
from .page import as_html
from .typeset import as_latex, as_markdown, is_report, plain_cells

WIDTH = 100


def as_json(table: pd.DataFrame) -> str:
    """A list of records, with null for what is undefined."""
    records = table.astype(object).where(table.notna(), None).to_dict("records")
    return json.dumps(records, indent=2, allow_nan=False) + "\n"


def as_text(table: pd.DataFrame) -> str:
    """A block for each run and subset, or a plain table where the rows are not metrics."""
    if not is_report(table):
        return _columns(plain_cells(table))
    heads = list(table.columns[: list(table).index("metric")])
    blocks = ["\n".join(_block(rows, heads)) for _, rows in table.groupby(heads, sort=False)]
    return "\n\n".join([*blocks, "Brackets hold 95% bootstrap intervals.\n"])


FORMATS: dict[str, Callable[[pd.DataFrame], str]] = {
    "text": as_text,
    "json": as_json,
    "csv": write_csv,
    "markdown": as_markdown,
    "latex": as_latex,
    "html": as_html,
}


def _columns(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def _block(rows: pd.DataFrame, heads: list[str]) -> Iterator[str]:
    first, is_difference = rows.iloc[0], "versus" in heads
    title = f"{first['run']} minus {first['versus']}" if is_difference else first["run"]
    about = [f"{h} = {first[h]}" for h in heads if h not in ("run", "versus", "subset")]
    size = f"{first['pairs']:,} pair{'s' * bool(first['pairs'] != 1)}"
    yield f"{title}: {', '.join([first['subset'], *about, size])}"
    yield from (f"  ({first[key]})" for key in ("sample", "fit") if first.get(key))
    defined = rows[rows["value"].notna()]
    versus = defined.dropna(subset="versus") if "difference" in rows else defined[:0]
    if len(versus):
        shared = versus["shared_pairs"].iloc[0]
        yield f"  (Δ is the paired difference from {versus['versus'].iloc[0]}, on {shared:,} pairs)"
    width = max(map(len, rows["metric"]))
    for _, row in defined.iterrows():
        line = [row["metric"].ljust(width), _interval(row["value"], row["low"], row["high"], " ")]
        if pd.notna(row.get("rank")):
            line.append(f"rank {row['rank']} [{row['rank_low']}, {row['rank_high']}]")
        if pd.notna(row.get("difference")):
            gap = _interval(row["difference"], row["difference_low"], row["difference_high"], "+")
            line += ["Δ " + gap] if len(line) > 2 else [" " * 13, "Δ " + gap]
        if "difference" not in rows and not is_difference:
            line.append(HINTS.get(row["metric"], ""))
        yield "  " + "  ".join(line).rstrip()
    notes = rows.assign(note=rows["note"].str.split("; ")).explode("note")
    for (note, undefined), alike in notes.groupby(["note", notes["value"].isna()], sort=False):
        whole = not undefined and len(alike) == len(defined) > 1
        names = "all" if whole else ", ".join(alike["metric"])
        text = f"{'undefined' if undefined else 'note'} ({names}): {note}"
        yield from textwrap.wrap(text, WIDTH, initial_indent="  ", subsequent_indent="    ") * bool(
            note
        )


def _interval(value: float, low: float, high: float, sign: str) -> str:
    return f"{value:{sign}.3f}" + ("" if pd.isna(low) else f" [{low:z.3f}, {high:z.3f}]")
