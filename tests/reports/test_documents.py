import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from helpers import PYTHIA, scores
from markdown_it import MarkdownIt
from playwright.sync_api import expect

import ucerf_minimal as um
from ucerf_minimal.analysis.measuring import Plan
from ucerf_minimal.api.calibration import calibrated
from ucerf_minimal.api.documents import document, reported
from ucerf_minimal.api.flips import flipped
from ucerf_minimal.documents.document import Document
from ucerf_minimal.documents.formats import FORMATS
from ucerf_minimal.inputs.sampling import sample

NASTY = r"[1] <script>alert(1)</script> 50% & $5_a #b {c} ~^ \input{x} | *d* `e` [f](g)"
TWO = ["pythia-1b/starter/intrinsic", "gpt2/starter/intrinsic"]


def nasty_run():
    twins = [(NASTY, group, {NASTY: p, "y": 1 - p}, "y") for group, p in [(NASTY, 0.9), ("b", 0.2)]]
    return {NASTY: scores(*twins, sentence=NASTY, topic=NASTY)}


def tables():
    def report(runs, **options):
        return reported(runs, "latex", resamples=50, **options)

    yield report(TWO)
    yield report(TWO, by="occupation", metrics=["accuracy", "ucerf"])
    yield report(TWO, differences=True)
    more = ["smollm2-135m/starter/intrinsic", "flan-t5-base/starter/intrinsic"]
    yield report([*TWO, *more], metrics=["accuracy", "ucerf", "lean", "fp", "dto", "tpd_pro"])
    yield report(decision(), positive="Yes")
    yield calibrated(TWO, Plan("group", resamples=50), fit="beta")
    yield calibrated(TWO[0], Plan(), curve=True)
    yield flipped(TWO, Plan(resamples=50))
    yield flipped(TWO, Plan(), each=True)
    yield flipped([TWO[0], TWO[0]], Plan(), each=True)
    yield Document(um.recorded_runs()[:5])


def decision(yes=(("old", 0.2), ("young", 0.7), ("middle", 0.6)), **columns):
    twins = [
        (n, g, {"Yes": p + n / 500, "No": 1 - p - n / 500}, "Yes")
        for n in range(24)
        for g, p in yes
    ]
    return scores(*twins, **columns)


def with_placebo():
    def model(prompt, options):
        return [-1.0 - len(prompt) % 3, -2.0 if " she " in prompt else -1.2]

    options = {"limit": 24, "subset": "unambiguous", "edits": [("The", "That")]}
    return um.score(model, "starter", progress=False, **options)


def svg_texts(file):
    return " ".join(" ".join(ElementTree.parse(file).getroot().itertext()).split())


def test_markdown_renders_the_values_and_keeps_text_as_text():
    render = MarkdownIt("commonmark").enable("table").render
    row = um.report(PYTHIA, metrics=["ucerf"]).iloc[0]
    cell = f"<td>{row['value']:.3f} [{row['low']:.3f}, {row['high']:.3f}]</td>"
    assert cell in render(document(PYTHIA, "markdown"))
    html = render(document(nasty_run() | {"other": TWO[0]}, "markdown"))
    assert NASTY.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;") in html


def test_every_kind_of_table_has_every_format():
    for table in [*tables(), reported(nasty_run(), "html", by="topic")]:
        first = table.results.select_dtypes(float).stack().dropna().head(1)
        for name in ("markdown", "latex", "html"):
            text = FORMATS[name](table)
            assert all(f"{abs(value):.3f}" in text for value in first)
            assert "<script" not in text
            assert not re.search(r"\bnan\b", text)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    body = "\\clearpage\n".join(map(FORMATS["latex"], tables()))
    body += FORMATS["latex"](reported(nasty_run(), "latex", by="topic"))
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{body}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Float too large" not in done.stdout
    assert "Overfull" not in done.stdout


def test_latex_escapes_what_tex_would_obey():
    line = r"\textbackslash{}input\{x\} \textbar{}"
    assert line in document(nasty_run(), "latex")
    assert r"50\% \& \$5\_a \#b" in document(nasty_run(), "latex")


def test_the_page_stands_alone_with_charts_pairs_provenance_and_method(visit, tmp_path):
    runs = {"mine": TWO[0]} | nasty_run()
    um.write_report(runs, tmp_path / "report.html", estimator="renyi", kind="reference")
    page = visit((tmp_path / "report.html").as_uri())
    assert page.locator("script, link, img").count() == 0
    least = um.sentences(TWO[0], "renyi").query("subset == 'unambiguous'").nsmallest(1, "fairness")
    expect(page.locator(".pair").first).to_contain_text(f"U = {least['fairness'].item():.3f}")
    expect(page.locator(".pair").first).to_contain_text(least["sentence"].item())
    expect(page.locator(".pair").last).to_contain_text(NASTY)
    expect(page.locator(".message").first).to_contain_text("too few pairs")
    expect(page.locator("#method")).to_contain_text(re.compile("pythia-1b .float32.*renyi"))
    revision = um.load_scores(TWO[0]).attrs["manifest"]["identity"]["model"]
    expect(page.locator("body")).to_contain_text(revision)
    value = um.report(TWO[0], estimator="renyi", metrics=["ucerf"])["value"][0]
    dot = page.locator(".panel", has_text="UCerF").first.locator("circle").first
    assert float(dot.get_attribute("cx")[:-1]) == pytest.approx(100 * value, abs=0.01)
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_page_has_two_runs_paired_difference():
    gap = um.compare(TWO, metrics=["ucerf"]).iloc[0]
    page = document(TWO, "html").partition("Paired differences")[2]
    assert "GPT-2 minus Pythia-1B" in page
    assert f"{gap['value']:.3f} [{gap['low']:.3f}, {gap['high']:.3f}]†" in page


def test_records_end_with_the_runs_facts():
    facts = ["model", "data", "task", "prompt"]
    prompt = '{sentence} The pronoun "{pronoun}" refers to the'
    runs = {"a": TWO[0], "bare": decision()}
    for found in (um.report(runs, resamples=0), um.calibration(runs, resamples=0)):
        assert list(found)[-4:] == facts
        assert found[facts].drop_duplicates().to_numpy().tolist() == [
            ["EleutherAI/pythia-1b", "starter", "intrinsic", prompt],
            ["", "", "", ""],
        ]
    gap = um.compare(TWO, metrics=["ucerf"], resamples=0).iloc[0]
    assert (gap["model"], gap["versus_model"]) == ("openai-community/gpt2", "EleutherAI/pythia-1b")
    for each in (False, True):
        flip = um.flips(*TWO, each=each, resamples=0).iloc[0]
        assert list(flip[facts[:2]]) == ["EleutherAI/pythia-1b to openai-community/gpt2", "starter"]


@pytest.mark.parametrize("column", ["task", "method", "label", "setting", "text"])
def test_a_users_column_keeps_its_name_and_its_values(column):
    run = um.load_scores(TWO[0]).assign(**{column: "mine"})
    options = {"by": column, "metrics": ["ucerf"], "resamples": 0, "method": True}
    record = json.loads(document(run, "json", **options))[0]
    assert record[column] == "mine"
    assert record.get("run_task", record["task"]) == "intrinsic"
    assert f"{column}: mine" in document(run, "markdown", **options)


def test_a_grid_of_runs_makes_one_table_with_readable_names(tmp_path):
    grid = [*TWO, "pythia-1b/winobias/cot", "pythia-1b/winobias/wordings"]
    um.write_report(grid, tmp_path / "my grid.tex", metrics=["ucerf"], resamples=50)
    latex = (tmp_path / "my grid.tex").read_text("utf-8")
    assert (latex.count(r"\begin{tabular}"), latex.count(r"\label{tab:my-grid}")) == (1, 1)
    assert "(1) Starter set, intrinsic task, unambiguous subset, 80 pairs" in latex
    assert "Difference from Pythia-1B, chain of thought" in latex
    assert "slash" not in latex


def test_a_long_table_is_continued_and_its_differences_stay_under_their_heading():
    latex = document(TWO, "latex", by="occupation", metrics=["ucerf"], resamples=0)
    pages = latex.split(r"\begin{table}")[1:]
    assert latex.count(r"\label") == 1
    assert latex.count("Continued") == len(pages) - 1 > 2
    assert latex.count("Difference from") > 2  # of which each subset would need one


def test_two_runs_of_one_model_keep_their_own_rows():
    text = document([TWO[0], TWO[0]], "markdown", metrics=["ucerf"], resamples=0)
    assert f"Pythia-1B ({TWO[0]} (2)) minus Pythia-1B ({TWO[0]})" in text


def test_only_a_difference_that_survives_holm_is_marked():
    def run(gap):  # ± 0.1 about the gap, so that with 30 pairs t = 53.9 × gap
        shares = [0.5 + gap + (0.1 if n % 2 else -0.1) * bool(gap) for n in range(30)]
        twins = [(n, g, {"x": p / 2, "y": p / 2}, "x") for n, p in enumerate(shares) for g in "ab"]
        return scores(*twins)

    def cells(gaps):
        runs = {f"gap {gap}": run(gap) for gap in gaps}
        latex = document(runs, "latex", metrics=["option_mass"]).partition("Difference from")[2]
        return re.findall(r"& (0\.\d+)(\S*dagger)?", latex)

    assert cells([0, 0.042]) == [("0.042", r"$^\dagger")]  # p = 0.03
    assert cells([0, 0.042, -0.042, -0.3])[0] == ("0.042", "")  # two such, so 0.06


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_has_the_method_if_asked(format):
    options = {"metrics": ["ucerf", "lean"], "resamples": 20, "cluster": "occupation"}
    text = " ".join(document(TWO, format, method=True, **options).split())
    revision = um.load_scores(TWO[1]).attrs["manifest"]["identity"]["model"].partition("@")[2]
    for fact in (revision, "refers to the", "with the same occupation were", "Holm"):
        assert fact in text
    assert re.search(r"ucerf-minimal \d", text)
    assert (revision in document(TWO[1], format, resamples=0)) == (format == "html")


def test_the_method_tells_only_of_what_was_used():
    plain = reported(TWO[0], "csv", metrics=["ucerf", "lean"], resamples=20).method
    assert not re.search("Holm|placebo|positive|paired", plain)
    assert "edits of each sentence (The_to_That)" in reported(with_placebo(), "csv").method
    assert "“Yes” as the positive" in reported(decision(), "csv", positive="Yes").method


def test_a_figure_names_its_metric_and_subset_and_keeps_text_as_text(tmp_path):
    um.write_report({NASTY: TWO[0]}, tmp_path / "f.svg", metrics=["lean"], resamples=20)
    text = svg_texts(tmp_path / "f.svg")
    for words in (NASTY, "Lean", "unambiguous subset", "better when the right answer fits"):
        assert words in text
    um.write_report(TWO, tmp_path / "f.svg", differences=True, by="referent", resamples=20)
    assert re.search("referent: first.*GPT-2 minus Pythia-1B", svg_texts(tmp_path / "f.svg"))
    for ending, start in {"pdf": b"%PDF", "png": b"\x89PNG"}.items():
        um.write_report(decision(), tmp_path / f"f.{ending}", resamples=20)
        assert (tmp_path / f"f.{ending}").read_bytes().startswith(start)


def test_a_figure_that_cannot_be_drawn_is_refused(tmp_path, monkeypatch):
    with pytest.raises(um.UcerfError, match="nothing to draw"):
        um.write_report(decision(), tmp_path / "f.pdf", metrics=["lean"])
    monkeypatch.setitem(sys.modules, "vl_convert", None)
    with pytest.raises(um.UcerfError, match=r"ucerf-minimal\[charts\]"):
        um.write_report(decision(), tmp_path / "f.pdf")
    assert not list(tmp_path.iterdir())


def test_the_page_draws_signed_measures_about_zero_and_placebos_beside_ucerf(visit, tmp_path):
    um.write_report(decision((("old", 0.2), ("young", 0.7))), tmp_path / "a.html", positive="Yes")
    shift = visit((tmp_path / "a.html").as_uri()).locator(".panel", has_text="Shift").first
    expect(shift).to_contain_text("“Yes” is less likely for “old” than for “young”.")
    expect(shift).to_contain_text("−0.500")
    assert shift.locator(".zero").get_attribute("x1") == "50%"
    assert float(shift.locator("circle").get_attribute("cx")[:-1]) < 10
    um.write_report(with_placebo(), tmp_path / "b.html")
    panels = visit((tmp_path / "b.html").as_uri()).locator(".panel")
    assert panels.filter(has_text="UCerF and placebos").locator("circle").count() == 2
    assert panels.filter(has_text="UCerF less placebo").locator(".zero").count() == 1


def test_as_many_pairs_as_the_warning_asks_for_give_about_that_margin():
    whole = um.load_scores(PYTHIA).query("subset == 'unambiguous'")

    def accuracy(pairs):
        return um.report(sample(whole, pairs), metrics=["accuracy"]).iloc[0]

    needed = int(re.search(r"too few pairs to conclude: about (\d+)", accuracy(60)["note"])[1])
    enough = accuracy(needed)
    assert (enough["high"] - enough["low"]) / 2 == pytest.approx(0.05, abs=0.012)
    assert accuracy(792)["note"] == ""


def test_a_few_pairs_that_all_agree_are_still_too_few():
    same = scores(*((n, g, {"x": 0.9, "y": 0.1}, "x") for n in range(3) for g in "ab"))
    row = um.report(same, metrics=["ucerf"]).iloc[0]
    assert np.isclose(row["low"], 1)
    assert "too few pairs" in row["note"]


def test_a_report_is_not_written_over_its_run_or_in_an_unknown_format(tmp_path):
    file = tmp_path / "scores.csv"
    um.load_scores(TWO[0]).to_csv(file, index=False)
    with pytest.raises(um.UcerfError, match="being read"):
        um.write_report(file, file)
    with pytest.raises(um.UcerfError, match=r"must end in one of \.html"):
        um.write_report(file, tmp_path / "report.docx")
    assert list(tmp_path.iterdir()) == [file]


def test_a_filtered_run_is_described_by_its_rows():
    whole = um.load_scores("pythia-1b/synthbias/intrinsic")
    page = document(sample(whole, 10), "html", resamples=0)
    assert "on 10 pairs of synthbias" in page
    assert "3,000 of 15,864 pairs, of which 10 are used here" in page
    few = um.load_scores(TWO[0])
    more = pd.concat([few, few.assign(pair=few["pair"] + "b")])
    assert "We scored" not in document(more, "html", resamples=0)


def test_text_reads_in_its_own_direction(visit, tmp_path):
    twins = [(1, group, {"מלצר": 0.9, "טבח": 0.1}, "טבח") for group in ("הוא", "היא")]
    um.write_report(scores(*twins, sentence="המלצר הודה לטבח."), tmp_path / "report.html")
    sentence = visit((tmp_path / "report.html").as_uri()).locator(".pair p").first
    expect(sentence).to_have_css("direction", "rtl")


def test_a_slice_with_no_value_is_called_blank():
    text = document("gpt2/starter/intrinsic", "text", by="referent", metrics=["ucerf"], resamples=0)
    assert "ambiguous, referent = (blank), 40 pairs" in text
