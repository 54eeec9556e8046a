"""A report as a file to keep."""

from inspect import signature
from pathlib import Path
from typing import Any

from ..errors import UcerfError, collected, warn
from ..files import write_atomically
from .cards import Deck
from .formats import FORMATS
from .page import page
from .report import Runs, compare, named, report

SUFFIXES = {".html": "html", ".md": "markdown", ".tex": "latex", ".txt": "text"}
SUFFIXES |= {".csv": "csv", ".json": "json"}


def write_report(runs: Runs, file: str | Path, **options: Any) -> None:
    """Save `report(runs, **options)` as .html, .md, .tex, .csv, .json or .txt.

    The HTML page stands alone, and adds charts, the least fair pairs, each run's provenance and a
    paragraph of method.
    """
    suffix = Path(file).suffix.lower()
    if suffix not in SUFFIXES:
        raise UcerfError(f"{file} must end in one of {', '.join(SUFFIXES)}")
    spare_inputs(file, runs)
    write_atomically(Path(file), document(runs, SUFFIXES[suffix], **options).encode())


def document(runs: Runs, format: str, differences: bool = False, **options: Any) -> str:
    """The text of a report, or with `differences` of a comparison."""
    measure = compare if differences else report
    if format != "html":
        return FORMATS[format](measure(runs, **options))
    with collected() as doubts:
        results = measure(runs, **options)
    for doubt in doubts:
        warn(doubt)
    options = {name: own.default for name, own in signature(measure).parameters.items()} | options
    decks = {
        name: Deck(run, options["estimator"], options["disparity"])
        for name, run in named(runs).items()
    }
    return page(results, decks, tuple(doubts), options)


def spare_inputs(file: str | Path, runs: Runs) -> None:
    """Refuse to write over, or into, a run that is being read."""
    inputs = [Path(run).resolve() for run in named(runs).values() if isinstance(run, str | Path)]
    if Path(file).resolve() in inputs or Path(file).resolve().parent in inputs:
        raise UcerfError(f"{file} is, or lies in, a run that is being read. Choose another.")
