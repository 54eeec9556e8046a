"""A report as a file to keep, and the files that no output may take the place of."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..bias import evidence
from ..documents.formats import FORMATS, as_opening
from ..documents.page import page
from ..errors import UcerfError, collected, warn
from ..files import write_atomically
from ..inputs.tables import parse_table
from ..runs import belongs_to_a_run
from .reports import Runs, deck, measured, named, verdicts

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
    spare_inputs(file, named(runs).values())
    write_atomically(Path(file), document(runs, SUFFIXES[suffix], **options).encode())


def document(
    runs: Runs,
    format: str,
    differences: bool = False,
    detect: float = evidence.DETECT,
    **options: Any,
) -> str:
    """The text of a report, or with `differences` of a comparison."""
    with collected() as warnings:
        report = measured(runs, **options)
    for warning in warnings:
        warn(warning)
    results = (evidence.differences if differences else evidence.results)(report, detect)
    opening = verdicts(report) if format in ("text", "markdown", "html") and not differences else {}
    if format != "html":
        return as_opening(opening, format) + FORMATS[format](results)
    decks = [deck(run, report.sentences[run.name]) for run in report.runs]
    return page(results, report, decks, warnings, opening)


def spare_inputs(file: str | Path, read: Iterable[object], holds_scores: bool = False) -> None:
    """Refuse to write over what is being `read`, a run's own files, or a table of the user's.

    Only an output that itself `holds_scores` may replace an earlier scores file.
    """
    path = Path(file).resolve()
    for source in (Path(own).resolve() for own in read if isinstance(own, str | Path)):
        if path.is_relative_to(source) or (
            path.exists() and source.exists() and path.samefile(source)
        ):
            raise UcerfError(f"{file} is, or lies in, a run that is being read. Choose another.")
    if belongs_to_a_run(path):
        raise UcerfError(f"{file} is one of a run's own files. Choose another.")
    kinds = {"logprob": "scores", "prob": "scores", "sentence": "pairs", "p_male": "labels"}
    columns: set[str] = set()
    with suppress(UcerfError), collected():
        columns = set(parse_table(path, ["|".join(kinds)])[0].columns) if path.is_file() else set()
    if columns and not ({"metric", "value"} <= columns or (holds_scores and "logprob" in columns)):
        kind = next(kind for column, kind in kinds.items() if column in columns)
        raise UcerfError(f"{file} holds your {kind}, and was left as it is. Choose another name.")
