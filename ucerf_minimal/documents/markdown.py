"""Results as Markdown. tabulate sets the tables, but escapes too little, so we do that."""

import re

from tabulate import tabulate

from .document import Document
from .grids import grids


def as_markdown(document: Document) -> str:
    """The verdicts, a pipe table for each block, and any method."""
    parts = [
        f"**{_text(str(document.name(run)))}, {subset} subset.** {_text(verdict)}"
        for (run, subset), verdict in document.verdicts.items()
    ]
    for grid in grids(document):
        header, *rows = (list(map(_text, row)) for row in [grid.header, *grid.rows])
        parts += [_text(grid.caption), tabulate(rows, header, "github", disable_numparse=True)]
        parts.append("\n".join(f"- {_text(note)}" for note in [*grid.key, *grid.notes]))
    if document.method:
        parts.append(f"**Method.** {_text(document.method)}")
    return "\n\n".join(filter(None, parts)) + "\n"


def _text(text: str) -> str:
    """Text that Markdown shows as it is."""
    text = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*_|$~]|\](?=[(\[:])|^[#>]", r"\\\g<0>", text)
