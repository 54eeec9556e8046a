"""A report as a file to keep, and the files that no output may take the place of."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..bias.evidence import DETECT
from ..documents.document import Document
from ..documents.figures import FIGURES, figure
from ..documents.formats import written
from ..documents.method import method, of_report
from ..errors import UcerfError, collected, warn
from ..files import write_atomically
from ..inputs.tables import parse_table
from ..runs import belongs_to_a_run
from . import assembly
from .details import details
from .loading import Runs, about, named, planned

SUFFIXES = {".html": "html", ".md": "markdown", ".tex": "latex", ".txt": "text"}
SUFFIXES |= {".csv": "csv", ".json": "json"}
# A column by which each kind of input is known.
INPUTS = {"filtered_resps": "logged samples", "logprob": "scores", "prob": "scores"}
INPUTS |= {"sentence": "pairs", "question_polarity": "questions", "p_male": "labels"}
INPUTS |= {"reply": "replies"}


def write_report(runs: Runs, file: str | Path, *, method: bool = False, **options: Any) -> None:
    """Save `report(runs, **options)`, or with `differences=True` what `compare` gives.

    The file's ending chooses a table (.tex, .md, .txt, .csv, .json), a figure (.pdf, .svg, .png)
    or a page (.html). The page stands alone, and adds charts, occupations, calibration, the least
    fair pairs, provenance and a paragraph of method. `method` adds that paragraph to the others.

    The page reports each `occupation`, or else `category`, that has ten pairs or more. It leaves
    those out, and calibration too, if you give `by`, `metrics` or `differences`. Given one model's
    runs on several data sets, it opens with an overview. It quotes a few sentences, but never BBQ
    Lite's or EsBBQ's, which should stay out of training text. Its command for making a run again is
    for a POSIX shell, names a pairs file without its folder, and lacks any `--encoding` or language
    file.

    The LaTeX table needs the package booktabs, and XeLaTeX or LuaLaTeX for text beyond Western
    European letters. Its label comes from the file's name. For row names of your own, give the runs
    as {name: run}. Unless you choose `metrics`, it shows accuracy or perplexity, UCerF, the lean or
    shift, one classic metric, and UCerF less each placebo. A rating has no use for the last two.
    A table longer than a page is continued.

    A figure draws the same metrics, and at most 200 rows in a panel.
    """
    suffix = Path(file).suffix.lower()
    if suffix not in (*SUFFIXES, *FIGURES):
        raise UcerfError(f"{file} must end in one of {', '.join([*SUFFIXES, *FIGURES])}")
    spare_inputs(file, named(runs).values())
    format = SUFFIXES.get(suffix, "figure")
    save(reported(runs, format, **options), file, format, method)


def save(document: Document, file: str | Path, format: str, method: bool) -> None:
    """Write a document in one of the `FORMATS`, or as the "figure" that the file's ending names."""
    path = Path(file)
    if format == "figure":
        content = figure(document if method else replace(document, method=""), path.suffix.lower())
    else:
        content = written(replace(document, label=path.stem), format, method).encode()
    write_atomically(path, content)


def document(runs: Runs, format: str, method: bool = False, **options: Any) -> str:
    """The text of a report."""
    return written(reported(runs, format, **options), format, method)


def reported(
    runs: Runs,
    format: str,
    differences: bool = False,
    detect: float = DETECT,
    tolerance: float | None = None,
    **options: Any,
) -> Document:
    """A report, or with `differences` a comparison, with as much as its format can show."""
    with collected() as warnings:
        report = assembly.measured(runs, **planned(**options))
    for warning in warnings:
        warn(warning)
    results = (assembly.differences if differences else assembly.results)(report, detect)
    title = "Paired differences in fairness" if differences else "Uncertainty-aware fairness"
    paragraph = method(report.runs, of_report(report, results), report.comparison.plan)
    found = about(results, report.runs, runs, title=title, method=paragraph, warnings=warnings)
    found = replace(found, chosen=bool(options.get("metrics")), detect=detect)
    if tolerance is not None:
        if differences:
            raise UcerfError("a tolerance is about each run's groups, so leave out --differences")
        findings = assembly.found_in(report, tolerance, options.get("kind"))
        found = replace(
            found, findings=findings, results=assembly.with_tolerance(results, findings)
        )
    elif format in ("text", "markdown", "html") and not differences:
        found = replace(found, findings=assembly.found_in(report))
    if format == "html":
        plan, sources = report.comparison.plan, named(runs)
        whole = not (plan.by or found.chosen or differences)
        more = {
            run.name: details(run, report.sentences[run.name], sources[run.name], plan, whole)
            for run in report.runs
        }
        found = replace(found, details=more)
    return found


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
    columns = _columns(path) if path.is_file() else set()
    is_result = {"metric", "value"} <= columns or "chosen_after" in columns
    kinds = [kind for column, kind in INPUTS.items() if column in columns]
    if kinds and not is_result and not (holds_scores and kinds[0] == "scores"):
        raise UcerfError(
            f"{file} holds your {kinds[0]}, and was left as it is. Choose another name."
        )


def _columns(path: Path) -> set[str]:
    """A table's columns; or, if it has a fault, the cells with which it starts."""
    with suppress(UcerfError), collected():
        return set(parse_table(path, ["|".join(INPUTS)])[0].columns)
    if path.suffix.lower() not in (".csv", ".tsv", ".json", ".jsonl"):
        return set()
    with path.open(encoding="latin-1") as file:
        cells = re.split(r"[,;|\t\n{:]", file.read(1000).lower())
    return {re.sub(r"^\W+|\W+$", "", cell, flags=re.ASCII) for cell in cells}
