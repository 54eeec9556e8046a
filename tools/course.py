"""Make the notebooks for a class: the chapters in two editions, and the graded assignments.

An assignment's source is a percent script, which becomes a master notebook for Otter-Grader:
    question="NAME"   on prose opens a question; with points=N, one that a person marks
    answer            the solution; Otter blanks what its SOLUTION comments mark
    test, points=N    a function that Otter calls with the student's variables
    model             code that only the lecturer gets
    seed              dropped; the number takes the place of SEED throughout
"""

import argparse
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jupytext
import otter.assign
import yaml

from tools import address, edition
from tools.notebooks import CHAPTERS, METADATA, ROOT, SETUP_METADATA, notebook, v4

ASSIGNMENTS = sorted((ROOT / "book" / "course" / "graded").glob("*.py"))
# Students need no Otter: their notebook has plain checks, and so runs in Colab as it is.
SETTINGS = {"init_cell": False, "check_all_cell": False, "export_cell": False, "generate": True}
SETTINGS |= {"show_question_points": False}
# A test must not rest on what the student's notebook has imported.
TESTS_IMPORT = """\
    import numpy as np
    import ucerf_minimal as um
    from ucerf_book import coursework
"""


def requirements() -> list[str]:
    """How an autograder installs this edition: from its own zip file, or else from the site.

    Gradescope unpacks the zip file before it installs anything, but Otter's containers do not.
    """
    lines = ["--find-links /autograder/source/files"]
    if site := address.site():
        lines.append(f"--find-links {site}wheels/")
    return [*lines, f"ucerf-minimal[book]=={edition.version()}"]


def master(source: Path, seed: int, wheel: Path) -> Iterator[Any]:
    """An assignment's cells, between the markers that Otter reads."""
    settings = {**SETTINGS, "name": source.stem, "tests": {"ok_format": False}}
    settings |= {"requirements": requirements(), "autograder_files": [wheel.name]}
    yield v4.new_raw_cell("# ASSIGNMENT CONFIG\n" + yaml.safe_dump(settings))
    open_blocks: list[str] = []

    def enter(*blocks: str, options: str = "") -> Iterator[Any]:
        while open_blocks != list(blocks[: len(open_blocks)]):
            yield v4.new_raw_cell(f"# END {open_blocks.pop()}")
        for block in blocks[len(open_blocks) :]:
            open_blocks.append(block)
            yield v4.new_raw_cell(f"# BEGIN {block}\n{options}".strip())

    for number, cell in enumerate(jupytext.read(source).cells):
        text, about = re.sub(r"\bSEED\b", str(seed), cell.source), cell.metadata
        tags = about.get("tags", [])
        if "seed" in tags:
            yield v4.new_code_cell(edition.published_setup(), metadata=SETUP_METADATA)
            continue
        if "question" in about:
            marked = f"manual: true\npoints: {about['points']}" if "points" in about else ""
            yield from enter()
            yield from enter("QUESTION", options=f"name: {about['question']}\n{marked}")
        elif "test" in tags:
            yield from enter("QUESTION", "TESTS")
            config = f"hidden: true\npoints: {about['points']}"
            call = re.findall(r"def (\w+\(.*\)):", text)[0]
            text = text.replace("):\n", "):\n" + TESTS_IMPORT, 1)
            text = f'""" # BEGIN TEST CONFIG\n{config}\n""" # END TEST CONFIG\n{text}\n{call}'
        elif "model" in tags:
            text = f"# BEGIN SOLUTION NO PROMPT\n{text}\n# END SOLUTION"
        elif open_blocks:
            yield from enter("QUESTION", *["SOLUTION"] * ("answer" in tags))
        make = v4.new_code_cell if cell.cell_type == "code" else v4.new_markdown_cell
        yield make(text, id=f"cell-{number}")
    yield from enter()


def assign(source: Path, seed: int, students: Path, lecturer: Path) -> None:
    """Write the notebook to hand out, and the model answer and autograder to keep."""
    name = f"assignment_{source.stem}"
    with tempfile.TemporaryDirectory() as folder:
        wheel = edition.build_wheel(Path(folder))
        made = v4.new_notebook(cells=list(master(source, seed, wheel)), metadata=METADATA)
        Path(folder, f"{name}.ipynb").write_text(v4.writes(made), encoding="utf-8")
        otter.assign.main(f"{folder}/{name}.ipynb", f"{folder}/out", no_run_tests=True)
        handout = jupytext.read(Path(folder, "out", "student", f"{name}.ipynb"))
        handout.cells = [cell for cell in handout.cells if cell.source.strip()]
        (students / f"{name}.ipynb").write_text(v4.writes(handout), encoding="utf-8")
        kept = Path(folder, "out", "autograder")
        shutil.copy(kept / f"{name}.ipynb", lecturer)
        shutil.copy(next(kept.glob("*.zip")), lecturer / f"{name}.zip")


def main() -> None:
    """Fill the folders `students/` and `lecturer/` in the folder named."""
    parser = argparse.ArgumentParser(description="Make the notebooks for a class.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="draws the assignments' numbers")
    options = parser.parse_args()
    if options.seed < 0:
        parser.error("the seed must not be negative")
    students, lecturer = options.folder / "students", options.folder / "lecturer"
    setup = edition.published_setup()
    for folder in (students, lecturer):
        for earlier in folder.glob("ucerf_minimal-*.whl"):
            earlier.unlink()
        edition.build_wheel(folder)
        for source in CHAPTERS:
            text = notebook(source, setup, "student" if folder == students else "solved")
            (folder / f"{source.stem}.ipynb").write_text(text, encoding="utf-8")
    for source in ASSIGNMENTS:
        assign(source, options.seed, students, lecturer)


if __name__ == "__main__":
    main()
