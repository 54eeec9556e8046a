"""A table of results in each format. Text and JSON are written here."""

import json
import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pandas as pd
from tabulate import tabulate

from ..bias.evidence import ALPHA
from ..spreadsheets import write_csv
from .grids import interval, is_report, plain_cells
from .labels import hint
from .notes import each_note, word, worded
from .page import page
from .typeset import as_latex, as_markdown, markdown_text

WIDTH = 100
INDENTED: dict[str, Any] = {"initial_indent": "  ", "subsequent_indent": "  "}


def as_json(table: pd.DataFrame) -> str:
    """A list of records, with null for what is undefined."""
    table = worded(table)
    records = table.astype(object).where(table.notna(), None).to_dict("records")
    return json.dumps(records, indent=2, allow_nan=False) + "\n"


def as_text(table: pd.DataFrame) -> str:
    """A block for each run and subset, or a plain table where the rows are not metrics."""
    if not is_report(table):
        return f"{tabulate(plain_cells(table), tablefmt='plain', disable_numparse=True)}\n"
    heads = list(table.columns[: list(table).index("metric")])
    blocks = ["\n".join(_block(rows, heads)) for _, rows in table.groupby(heads, sort=False)]
    return "\n\n".join([*blocks, "Brackets hold 95% bootstrap intervals.\n"])


FORMATS: dict[str, Callable[[pd.DataFrame], str]] = {
    "text": as_text,
    "json": as_json,
    "csv": lambda table: write_csv(worded(table)),
    "markdown": as_markdown,
    "latex": as_latex,
    "html": page,
}


def as_opening(verdicts: Mapping[tuple[str, str], str], format: str) -> str:
    """The verdict on each (run, subset), to stand above a report in text or Markdown."""
    paragraphs = []
    for (run, subset), text in verdicts.items():
        if format == "markdown":
            paragraphs.append(f"**{markdown_text(run)}, {subset} subset.** {markdown_text(text)}")
        else:
            paragraphs.append(f"{run}, {subset} subset\n" + textwrap.fill(text, WIDTH, **INDENTED))
    return "".join(f"{paragraph}\n\n" for paragraph in paragraphs)


def _block(rows: pd.DataFrame, heads: list[str]) -> Iterator[str]:
    first = rows.iloc[0]
    title = f"{first['run']} minus {first['versus']}" if "versus" in heads else first["run"]
    about = [f"{h} = {first[h]}" for h in heads if h not in ("run", "versus", "subset")]
    size = "1 pair" if first["pairs"] == 1 else f"{first['pairs']:,} pairs"
    yield f"{title}: {', '.join([first['subset'], *about, size])}"
    yield from (f"  ({text})" for key in ("sample", "fit") if (text := word(first.get(key))))
    defined = rows[rows["value"].notna()]
    if "difference" in rows and len(compared := defined.dropna(subset="versus")):
        versus, shared = compared.iloc[0][["versus", "shared_pairs"]]
        yield f"  (Δ is the paired difference from {versus}, on {shared:,} pairs)"
    width = max(map(len, rows["metric"]))
    for row in defined.to_dict("records"):
        line = [row["metric"].ljust(width), interval(row["value"], row["low"], row["high"], " ")]
        if "difference" in row:
            ranked = pd.notna(row.get("rank"))
            line.append("rank {rank} [{rank_low}, {rank_high}]".format_map(row) if ranked else "")
            line[-1] = line[-1].ljust(13)
            if pd.notna(row["difference"]):
                ends = row["difference_low"], row["difference_high"]
                line.append("Δ " + interval(row["difference"], *ends, "+"))
                if row.get("difference_p_holm", 0) >= ALPHA and ends[0] * ends[1] > 0:
                    line.append("(not after Holm's correction)")
        elif "versus" not in heads:
            line.append(hint(row["metric"]))
        elif pd.notna(row["p_holm"]):
            line.append(f"Holm's p {row['p_holm']:.3f}")
            if pd.notna(row["pairs_needed"]):
                line.append(f"needs {row['pairs_needed']:,} pairs")
        yield "  " + "  ".join(line).rstrip()
    for note, undefined, alike in each_note(rows):
        whole = not undefined and len(alike) == len(defined) > 1
        names = "all" if whole else ", ".join(alike["metric"])
        text = f"{'undefined' if undefined else 'note'} ({names}): {word(note)}"
        yield from textwrap.wrap(text, WIDTH, initial_indent="  ", subsequent_indent="    ")
