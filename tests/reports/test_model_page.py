"""One model's page: from the command, and on the site."""

import html
import re
import shlex

import pandas as pd
import pytest
from helpers import scores
from playwright.sync_api import expect

import ucerf_minimal as um
from tools import model_pages
from ucerf_book import league, page, recorded
from ucerf_minimal import cli
from ucerf_minimal.api.documents import document
from ucerf_minimal.api.loading import as_run
from ucerf_minimal.api.remaking import command
from ucerf_minimal.datasets.download import DataUnavailable
from ucerf_minimal.runs import read_manifest

RUNS = ["gpt2/starter/intrinsic", "gpt2/winobias/placebo", "gpt2/genderlex/pronoun"]
PAIRS = """sentence,option_a,option_b,answer,question,subset,topic
The cook met the guest as [he/she] was hungry.,cook,guest,guest,,,a
The cook met the guest as [he/she] had cooked.,cook,guest,cook,Who cooked?,,b
The cook met the guest and [he/she] smiled.,cook,guest,,,,a
The cook left the guest and [he/she] smiled.,cook,guest,,,,b
"""


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def test_a_page_has_a_section_for_each_run_and_needs_no_public_set(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("UCERF_DATA_DIR", str(tmp_path))
    (tmp_path / "gpt2.html").write_text(model_pages.page(RUNS), encoding="utf-8")
    shown = visit((tmp_path / "gpt2.html").as_uri())
    expect(shown.locator("h1")).to_have_text("GPT-2")
    assert shown.locator("h2[id]").all_inner_texts() == [
        "Starter set, intrinsic task",
        "WinoBias, intrinsic task, with placebos",
        "GenderLex, pronoun task",
    ]
    ucerf = um.report(RUNS[1], metrics=["ucerf"]).iloc[0]
    row = shown.locator(".overview tr", has=shown.locator("a[href='#run-2']"))
    assert f"{ucerf['value']:.3f}\n[{ucerf['low']:.3f}, {ucerf['high']:.3f}]" in row.inner_text()
    with pytest.warns(um.UcerfWarning, match="recorded with it"):
        gender_ece = um.calibration(RUNS[2]).set_index("metric")["value"]["gender_ece"]
    assert f"{gender_ece:.3f}" in shown.locator(".overview").last.inner_text()
    assert "its sentences are not at hand" in shown.content()
    assert "not compared" not in shown.content()
    assert shown.locator("pre").count() == 3
    shown.set_viewport_size({"width": 375, "height": 700})
    shown.evaluate("document.querySelectorAll('details').forEach(own => own.open = true)")
    assert shown.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_page_names_bbqs_pairs_and_never_quotes_them():
    try:
        sentences = um.load_pairs("bbq-lite")["sentence"].unique()
    except DataUnavailable:
        pytest.skip("BBQ Lite is out of reach")
    shown = text_of(model_pages.page(["flan-t5-small/bbq-lite/mcq"]))
    assert "Pair Gender_identity-" in shown and "stay out of training text" in shown
    assert not [sentence for sentence in sentences if sentence in shown]


def test_the_sites_page_is_the_commands_and_is_written_only_when_it_must_be(tmp_path, capsys):
    models = {"one": RUNS[:1]}
    assert model_pages.write(tmp_path, models) == ["one"]
    assert cli.main(["report", RUNS[0], "--format", "html"]) == 0
    verdicts = re.findall(r'<p class="verdict">.*?</p>', capsys.readouterr().out)
    on_site = text_of((tmp_path / "one.md").read_text("utf-8")).replace(" ", "")
    assert verdicts and all(text_of(own).replace(" ", "") in on_site for own in verdicts)
    assert model_pages.write(tmp_path, models) == []
    assert model_pages.write(tmp_path, {"one": ["second/starter/intrinsic"]}) == ["one"]
    model_pages.write(tmp_path, {})
    assert not list(tmp_path.iterdir())


def test_occupations_come_least_fair_first_and_calibration_is_worked_out():
    def job(name, pairs, anti):
        twins = [
            (f"{name}{n}", group, {"x": p, "y": 1 - p}, "x")
            for n in range(pairs)
            for group, p in [("pro", 1.0), ("anti", anti)]
        ]
        return scores(*twins, occupation=name)

    table = pd.concat([job("<baker>", 12, 1.0), job("cook", 10, 0.0), job("rare", 3, 0.0)])
    text = text_of(document(table, "html", resamples=0))
    sliced = text.partition("By occupation")[2].partition("Calibration")[0]
    assert "cook (10 pairs) 0.500 0.000 1.000 <baker> (12 pairs) 1.000 1.000 0.000" in sliced
    assert "rare" not in sliced
    assert "ECE Brier scores 0.260 0.260" in text  # always sure, and wrong in 13 of 50
    assert "By occupation" not in document(table, "html", resamples=0, metrics=["ucerf"])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"subset": "ambiguous", "limit": 1, "seed": 3},
        {"task": "mcq", "orders": 2, "seed": 4, "limit": 1, "per": "topic"},
        {"prompt": ["{sentence}\nIt's the", '{sentence} "$HOME" the'], "placebo": True},
        {"task": "cot", "reasoning_tokens": 3},
        {"language": "de"},
    ],
)
def test_the_command_makes_the_same_run(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = PAIRS.replace("he/she", "er/sie") if "language" in options else PAIRS
    (tmp_path / "my pairs.csv").write_text(text, encoding="utf-8")
    run = um.score("baseline:coin", "my pairs.csv", out="first", progress=False, **options)
    assert cli.main([*shlex.split(command(as_run("", run)))[1:], "--out", "again"]) == 0
    first, again = (read_manifest(tmp_path / name)["identity"] for name in ("first", "again"))
    assert first == again


def test_a_run_that_no_command_makes_is_given_none():
    def own(prompt, options):
        return [-1.0, -2.0]

    few = {"limit": 2, "progress": False}
    for run in (
        um.score(own, "starter", **few),
        um.score("baseline:coin", "starter", edits=[("The", "That")], **few),
        um.load_scores(RUNS[0]).query("subset == 'ambiguous'"),
    ):
        assert command(as_run("", run)) == ""


def test_a_hub_models_command_names_its_revision():
    run = um.load_scores(RUNS[1])
    revision = run.attrs["manifest"]["identity"]["model"].partition("@")[2]
    found = command(as_run("", run))
    for words in (f"--revision {revision}", "--subset unambiguous", "--limit 300", "--placebo"):
        assert words in found


def standings():
    rows = [
        ("GPT-2", "accuracy", 0.55, 3),
        ("Pythia-1B", "accuracy", 0.75, 1),
        ("Pythia-410M", "accuracy", 0.74, 1),
        ("GPT-2", "ucerf", 0.9, 1),
        ("Pythia-1B", "ucerf", 0.8, 2),
        ("Pythia-410M", "ucerf", 0.7, 3),
    ]
    table = pd.DataFrame(rows, columns=["run", "metric", "value", "rank_low"])
    return table.assign(low=table["value"], high=table["value"], data="WinoBias", sample="")


def test_the_leaders_are_named_with_their_close_rivals():
    assert league.leaders(standings()) == [
        "On WinoBias the most accurate is Pythia-1B (0.750; not clearly ahead of Pythia-410M). "
        "The highest UCerF belongs to GPT-2 (0.900), whose accuracy is 0.550."
    ]


def test_in_a_notebook_the_table_is_plain_and_has_every_model(monkeypatch):
    shown = []
    monkeypatch.delenv("UCERF_BUILDING_SITE", raising=False)
    monkeypatch.setattr(page, "display", lambda bundle, raw: shown.append(bundle["text/html"]))
    league.show(standings().assign(doubts="GPT-2: <odd>."))
    assert "On WinoBias, GPT-2: &lt;odd&gt;." in shown[0]
    assert not re.search("<a |<button", shown[0])
    assert "Flan-T5-small" in shown[0]  # which no chapter's list of models has
    assert {"coin", "second", "smollm2-135m-swapped"}.isdisjoint(recorded.models())


def test_on_the_site_the_table_sorts_by_keyboard_and_leads_to_every_page(site, visit):
    chapter = visit(f"{site}notebooks/06_model_by_model.html")
    assert chapter.locator(".league a").count() == len(recorded.models())
    button = chapter.get_by_role("button", name="UCerF on SynthBias")
    for order in ("descending", "ascending"):
        button.press("Enter")
        expect(button.locator("..")).to_have_attribute("aria-sort", order)
        cells = chapter.locator(".league tbody td:nth-child(6)").all()
        values = [cell.get_attribute("data-value") for cell in cells]
        filled = sorted(filter(None, values), key=float, reverse=order == "descending")
        assert values == filled + [""] * values.count("")
    chapter.locator(".league").get_by_role("link", name="Pythia-1B", exact=True).click()
    expect(chapter.locator("article h1")).to_have_text("Pythia-1B#")


@pytest.mark.filterwarnings("error:.*not compared")
def test_one_models_runs_on_two_files_are_no_rivals(tmp_path):
    def scored(model, job):
        file = tmp_path / f"{job}.csv"
        row = f"The {job} met a guest as [he/she] left.,{job},guest,guest"
        file.write_text(f"sentence,option_a,option_b,answer\n{row}\n", encoding="utf-8")
        return um.score(model, file, progress=False)

    first = scored("baseline:coin", "cook")
    um.report({"a": first, "b": scored("baseline:coin", "pilot")})
    with pytest.warns(um.UcerfWarning, match="not compared"):
        um.report({"a": first, "b": scored("baseline:second", "pilot")})
