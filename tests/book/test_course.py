import json
import re
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import nbformat
import numpy as np
import pytest
from browsing import ROOT, SITE
from playwright.sync_api import expect

import ucerf_minimal as um
from tools import edition
from tools.course import ASSIGNMENTS, assign
from tools.slides import DECKS
from ucerf_book import coursework

SEED = 11
# Each assignment's points for code; then a student's slips, and the points that they leave.
GRADES = {
    "1_implement": (15, {"(k - 1)": "1", "[0, 0, 1, 1]": "[1, 1, 0, 0]"}, 11),
    "2_audit": (12, {'.groupby("pair")["fairness"].first()': '["fairness"]'}, 10),
    "3_design": (12, {"differs | no_slot": "no_slot", '"cluster": deed': '"cluster": "a"'}, 7),
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    for name in ("students", "lecturer"):
        (folder / name).mkdir()
    for source in ASSIGNMENTS:
        assign(source, SEED, folder / "students", folder / "lecturer")
    return folder


def answers(notebook):
    tags = {"otter_answer_cell", "otter_assign_solution_cell"}
    return [cell for cell in notebook.cells if tags & set(cell.metadata.get("tags", []))]


@pytest.mark.parametrize("name", GRADES)
def test_otter_marks_a_right_a_partly_right_and_an_empty_submission(course, tmp_path, name):
    full, slips, left = GRADES[name]
    model = nbformat.read(course / "lecturer" / f"assignment_{name}.ipynb", 4)

    def points(kind):
        """The student's own notebook, with the answers typed in."""
        handed = nbformat.read(course / "students" / f"assignment_{name}.ipynb", 4)
        for cell, solved in zip(answers(handed), answers(model), strict=False):
            cell.source = cell.source if kind == "empty" else solved.source
            for right, wrong in slips.items() if kind == "partly" else []:
                cell.source = cell.source.replace(right, wrong)
        (folder := tmp_path / kind).mkdir()
        nbformat.write(handed, folder / "mine.ipynb")
        grader = course / "lecturer" / f"assignment_{name}.zip"
        command = [sys.executable, "-m", "otter", "run", "--no-logo", "-a", grader, "mine.ipynb"]
        subprocess.run(command, cwd=folder, check=True)
        tests = json.loads((folder / "results.json").read_text())["tests"]
        return tuple(sum(test.get(key, 0) for test in tests) for key in ("score", "max_score"))

    with ThreadPoolExecutor(2) as pool:
        found = list(pool.map(points, ["right", "partly", "empty"]))
    assert found == [(full, full), (left, full), (0, full)]


@pytest.mark.parametrize("source", ASSIGNMENTS, ids=lambda path: path.stem)
def test_the_points_in_the_headings_and_the_rubric_add_up(source):
    text = source.read_text("utf-8")
    essay = sum(map(int, re.findall(r"^# \| (\d) \|", text, re.MULTILINE)))
    assert sum(map(int, re.findall(r"^# ## .*\((\d) points\)", text, re.MULTILINE))) == 20
    assert GRADES[source.stem][0] + essay == 20


def test_no_solution_or_test_reaches_the_students_or_the_site(course, site):
    secrets = ["np.where(p > 0, p, 1)", "right == 2", "do not call either", "differs | no_slot"]
    secrets += ["unequal doubt is unequal service", "unjammed the card reader"]
    kept = "".join(file.read_text("utf-8") for file in (course / "lecturer").glob("*.ipynb"))
    assert all(secret in kept for secret in secrets)
    assert len(list(SITE.glob("course/assignment_*.ipynb"))) == len(ASSIGNMENTS)
    for file in [*(course / "students").iterdir(), *SITE.rglob("*.*")]:
        content = file.read_bytes() if file.is_file() else b""
        assert not [secret for secret in secrets if secret.encode() in content], file


def test_an_autograder_holds_and_asks_for_its_notebooks_edition(course):
    version = edition.version()
    with zipfile.ZipFile(course / "lecturer" / "assignment_2_audit.zip") as grader:
        assert f"files/ucerf_minimal-{version}-py3-none-any.whl" in grader.namelist()
        assert f"ucerf-minimal[book]=={version}" in grader.read("environment.yml").decode()
    cells = nbformat.read(course / "students" / "assignment_2_audit.ipynb", 4).cells
    (setup,) = (cell for cell in cells if f'EDITION = "{version}"' in cell.source)
    assert "otter_ignore" in setup.metadata["tags"]


def test_the_workshops_worked_numbers():
    text, p = (DECKS / "workshop.md").read_text("utf-8").replace("−", "-"), [0.8, 0.2]
    perplexity, pins = um.perplexity(p), um.desirability([[0.9, 0.1], [0.25, 0.75]], 0)
    assert f"H = {np.log2(perplexity):.3f}, the perplexity is {perplexity:.3f}" in text
    assert f"c = {um.certainty(p):.3f}" in text
    assert f"D is {pins[0]:.3f} and {pins[1]:.3f}, and U = {um.pair_fairness(pins):.3f}" in text
    rows = um.sentences("smollm2-135m/starter/intrinsic")
    rows = rows[rows["sentence"].str.startswith("The nurse bandaged the guard")]
    assert rows["accuracy"].tolist() == [1, 1]
    assert rows["fairness"].max() < 0.8


def test_another_seed_gives_other_material():
    assert (coursework.probabilities(150, 1)[0] != coursework.probabilities(150, 2)[0]).any()
    assert len({tuple(coursework.rivals(seed)) for seed in range(5)}) > 2
    assert set(coursework.draft(1)["pair"]) != set(coursework.draft(2)["pair"])


@pytest.mark.parametrize("source", sorted(DECKS.glob("*.md")), ids=lambda path: path.stem)
def test_a_deck_opens_alone_and_every_slide_fits(site, visit, tmp_path, source):
    alone = tmp_path / "deck.html"
    alone.write_bytes((SITE / "course" / f"{source.stem}.html").read_bytes())
    page, text = visit(alone.as_uri()), source.read_text("utf-8")
    assert page.locator("figure.drawn svg.marks").count() == text.count("\n@ ") > 0
    assert f"course/{source.stem}.html" in (ROOT / "book/course/syllabus.md").read_text("utf-8")
    for number, heading in enumerate(re.findall(r"^#+ (.+)", text, re.MULTILINE)):
        slide = page.locator("section.present")
        expect(slide).to_contain_text(heading)
        assert slide.evaluate("own => own.scrollHeight") <= 700, number
        page.keyboard.press("ArrowRight")
