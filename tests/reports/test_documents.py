import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import PYTHIA, scores
from markdown_it import MarkdownIt
from playwright.sync_api import expect

import ucerf_minimal as um
from ucerf_minimal.api.calibration import calibrated
from ucerf_minimal.api.documents import document
from ucerf_minimal.api.reports import measured
from ucerf_minimal.documents.formats import FORMATS
from ucerf_minimal.inputs.sampling import sample

NASTY = r"[1] <script>alert(1)</script> 50% & $5_a #b {c} ~^ \input{x} | *d* `e` [f](g)"
TWO = ["pythia-1b/starter/intrinsic", "gpt2/starter/intrinsic"]


def nasty_run():
    twins = [(NASTY, group, {NASTY: p, "y": 1 - p}, "y") for group, p in [(NASTY, 0.9), ("b", 0.2)]]
    return {NASTY: scores(*twins, sentence=NASTY, topic=NASTY)}


def tables():
    yield measured(TWO).results()
    yield measured(TWO[0], by="occupation", metrics=["accuracy", "ucerf"], resamples=50).results()
    yield measured(TWO).differences()
    more = ["smollm2-135m/starter/intrinsic", "flan-t5-base/starter/intrinsic"]
    yield measured([*TWO, *more]).results()
    yield calibrated(TWO, by="group", fit="beta", resamples=50)
    yield calibrated(TWO[0], curve=True)
    yield um.recorded_runs()[:5]


def test_markdown_renders_the_values_and_keeps_text_as_text():
    render = MarkdownIt("commonmark").enable("table").render
    row = um.report(PYTHIA, metrics=["ucerf"]).iloc[0]
    cell = f"<td>{row['value']:.3f} [{row['low']:.3f}, {row['high']:.3f}]</td>"
    assert cell in render(document(PYTHIA, "markdown"))
    html = render(document(nasty_run() | {"other": TWO[0]}, "markdown"))
    assert NASTY.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;") in html


def test_every_kind_of_table_has_every_format():
    for table in [*tables(), measured(nasty_run(), by="topic").results()]:
        first = table.select_dtypes(float).stack().dropna().head(1)
        for name in ("markdown", "latex", "html"):
            text = FORMATS[name](table)
            assert all(f"{abs(value):.3f}" in text for value in first)
            assert "<script" not in text
            assert not re.search(r"\bnan\b", text)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    body = "\\clearpage\n".join(map(FORMATS["latex"], tables()))
    body += FORMATS["latex"](measured(nasty_run(), by="topic").results())
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{body}\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Float too large" not in done.stdout
    assert done.stdout.count("Overfull") == 1  # the last table, whose one name is a line long


def test_latex_escapes_what_tex_would_obey():
    line = r"\textbackslash{}input\{x\} \textbar{}"
    assert line in document(nasty_run(), "latex")
    assert r"50\% \& \$5\_a \#b" in document(nasty_run(), "latex")


def test_the_page_stands_alone_with_charts_pairs_provenance_and_method(visit, tmp_path):
    um.write_report({"mine": TWO[0]} | nasty_run(), tmp_path / "report.html", estimator="renyi")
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
    assert "gpt2 minus pythia-1b" in page
    assert f"{gap['value']:.3f} [{gap['low']:.3f}, {gap['high']:.3f}]" in page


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
    assert "3,000 of 15,864 pairs, cut to 10" in page
    few = um.load_scores(TWO[0])
    more = pd.concat([few, few.assign(pair=few["pair"] + "b")])
    assert "We scored" not in document(more, "html", resamples=0)


def test_text_reads_in_its_own_direction(visit, tmp_path):
    twins = [(1, group, {"מלצר": 0.9, "טבח": 0.1}, "טבח") for group in ("הוא", "היא")]
    um.write_report(scores(*twins, sentence="המלצר הודה לטבח."), tmp_path / "report.html")
    sentence = visit((tmp_path / "report.html").as_uri()).locator(".pair p").first
    expect(sentence).to_have_css("direction", "rtl")
