"""Grids as Markdown or LaTeX. tabulate sets the tables, but escapes too little, so we do that."""

import re
from collections.abc import Callable

import pandas as pd
from tabulate import tabulate

from .grids import Grid, grids

PAGE = 86, 36  # the characters and rows that fit LaTeX's narrowest page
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


def as_markdown(table: pd.DataFrame) -> str:
    """Pipe tables."""
    parts = []
    for grid in grids(table):
        notes = "\n".join(f"- {markdown_text(note)}" for note in grid.notes)
        parts += [markdown_text(grid.caption), _set(grid, markdown_text, "github"), notes]
    return "\n\n".join(filter(None, parts)) + "\n"


def as_latex(table: pd.DataFrame) -> str:
    """Floating tables for a document that uses the package booktabs."""
    lines = [
        r"% Needs \usepackage{booktabs}, and for letters that are not Latin, XeLaTeX or LuaLaTeX."
    ]
    for number, grid in enumerate(grids(table, PAGE), 1):
        lines += [r"\begin{table}[htbp]", r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"]
        if grid.caption:
            lines.append(rf"\caption{{{_latex(grid.caption)}}}")
        tabular = _set(grid, _latex, "latex_raw")
        for rule in ("toprule", "midrule", "bottomrule"):
            tabular = tabular.replace(r"\hline", f"\\{rule}", 1)
        lines.append(tabular)
        if grid.notes:
            lines += [r"\par\medskip\raggedright", *map(_latex, grid.notes)]
        lines.append(r"\end{table}")
        if number % 10 == 0:  # LaTeX holds few floats
            lines.append(r"\clearpage")
    return "\n".join(lines) + "\n"


def _set(grid: Grid, escape: Callable[[str], str], style: str) -> str:
    header, *rows = ([escape(cell) for cell in row] for row in [grid.header, *grid.rows])
    return str(tabulate(rows, header, style, disable_numparse=True))


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it is."""
    text = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*_|$~]|\](?=[(\[:])", r"\\\g<0>", text)


def _latex(text: str) -> str:
    return "".join(LATEX.get(character, character) for character in " ".join(text.split()))
