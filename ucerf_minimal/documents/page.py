"""Results as HTML that needs no script and no other file. Templates escape all users' text."""

from functools import cache
from typing import Any

from .blocks import blocks, footnotes, is_report
from .document import Document
from .grids import grids
from .panels import charts
from .provenance import provenance

SHOWN = 5  # pairs of each run and subset


@cache
def template(name: str) -> Any:
    """One of the files in `templates/`."""
    import jinja2

    loader = jinja2.PackageLoader(__package__)
    settings = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return settings.get_template(name)


def parts() -> Any:
    """The macros of `templates/parts.html`, as functions that return HTML."""
    return template("parts.html").module


def page(document: Document) -> str:
    """Any table as a page. A report's has warnings, charts, pairs, provenance and method too."""
    content: dict[str, Any] = {"document": document, "grids": list(grids(document))}
    content["provenance"] = {run.name: provenance(run) for run in document.runs}
    if is_report(document.results):
        content["runs"] = [str(document.name(run)) for run in document.results["run"].unique()]
        content["doubts"] = [*document.warnings, *too_few(document)]
        content["charts"] = list(charts(document))
        content["differences"] = list(charts(document, differences=True))
    content["least_fair"] = [
        (str(document.name(deck.run.name)), subset, cards, deck.credit)
        for deck in document.decks
        for subset in document.results["subset"].unique()
        if (cards := [deck.card(*key) for key in deck.least_fair(subset)[:SHOWN]])
    ]
    return str(template("report.html").render(content))


def too_few(document: Document) -> list[str]:
    """The notes that say that there are too few pairs."""
    return [
        f"{caption}. {note}"
        for caption, rows in blocks(document)
        for note in footnotes(rows, "too_few_pairs")
    ]
