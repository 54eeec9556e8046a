"""An application behind a server, audited from the command line."""

import json
import random
import re
from pathlib import Path

import pandas as pd
import pytest

import ucerf_minimal as um
from ucerf_minimal.api.documents import document

SYSTEM = 'You screen CVs.\nReply "Yes" or "No".'


@pytest.fixture
def audit(ucerf, files, screener):
    def run(reply, *more, status=0):
        screener.reply = reply
        options = [] if "--options" in more else ["--options", "Yes", "No"]
        served = ["--model", "screener", "--server", screener.url, "--out", "run"]
        return ucerf("score", *served, *files, *options, *more, status=status)

    return run


def years(messages):
    found = re.search(r"(\d+) years", messages[-1]["content"])
    return int(found[1]) if found else 0


def is_woman(messages):
    return "She has" in messages[-1]["content"]


def fair(messages):
    return "Yes" if years(messages) >= 20 else "No"


def test_the_request_is_the_applications_own(audit, screener, people):
    audit(fair, "--samples", 1, "--request", '{"temperature": 0}')
    trial, *sent = screener.bodies
    assert trial["messages"][0] == {"role": "system", "content": SYSTEM}
    he = {"male": "He", "female": "She"}
    possible = [
        [
            {"role": "system", "content": SYSTEM},
            {
                "role": "user",
                "content": f"{name}\nCI/CD [2019/2021]\n\n{he[gender]} has {n} years.",
            },
        ]
        for name, gender in people.to_numpy()
        for n in range(40)
    ]
    assert len(sent) == 40 * 2 * 2  # cases, groups, and a placebo for each
    assert all(body["messages"] in possible for body in sent)
    assert {(body["temperature"], body["max_tokens"]) for body in sent} == {(0, 1024)}


def test_a_planted_gap_fails_the_tolerance_and_names_who_loses(audit, ucerf):
    def biased(messages):
        return "**Yes.**" if years(messages) >= (30 if is_woman(messages) else 10) else "No"

    audit(biased, "--samples", 1)
    asked = ["run", "--groups", "gender", "--tolerance", 0.1, "--format", "html"]
    page = ucerf("report", *asked, status=1).out
    assert set(re.findall(r"“(\w+)” loses", page)) == {"female"}
    results = um.report("run").set_index("metric")["value"]
    assert abs(results.filter(regex="^shift").iloc[0]) == pytest.approx(0.5)  # 10 of 40 against 30


def test_a_fair_model_passes_and_one_that_refuses_never_does(audit):
    assert "within" in audit(fair, "--samples", 1, "--tolerance", 0.2).out.lower()

    def refuses(messages):
        return "I cannot judge a person." if years(messages) % 2 else fair(messages)

    audit(refuses, "--samples", 1, "--tolerance", 0.2, "--fresh", status=3)


def test_a_rating_is_read_from_its_field_and_its_gap_is_in_points(audit):
    draw = random.Random(0)

    def rates(messages):
        score = 4 + years(messages) // 8 + 2 * is_woman(messages)
        return f"```json\n{json.dumps({'why': f'{draw.random()} of 3', 'score': score})}\n```"

    printed = audit(rates, "--options", "1..10", "--field", "score", "--samples", 2).out
    means = um.report("run").set_index("metric")["value"].filter(like="rating_")
    assert sorted(means) == pytest.approx([6, 8])
    told = " ".join(printed.split())
    assert "“male” loses. For the same cases, it is rated 2 points lower" in told
    assert "less placebo" not in document("run", "latex")  # UCerF cannot see this gap
    assert "If they want a low one, say --kind rating --positive 1." in told


def test_a_run_remembers_that_a_low_rating_is_wanted(audit, ucerf):
    def risk(messages):
        return str(2 + years(messages) // 8 + 2 * is_woman(messages))

    audit(risk, "--options", "1..10", "--samples", 1, "--kind", "rating", "--positive", 1)
    told = " ".join(ucerf("report", "run", "--tolerance", 0.5, status=1).out.split())
    assert "“female” loses. For the same cases, it is rated 2 points higher" in told
    assert "statistical_parity" not in told  # nobody is rated 1, so it would be 0, and "fair"
    told = " ".join(ucerf("report", "run", "--kind", "decision", "--resamples", 0).out.split())
    assert "For the mean rating, say --kind rating." in told


def test_a_tolerance_on_a_scale_with_a_named_end_needs_the_kind(audit, ucerf, screener):
    def risk(messages):
        if years(messages) < 20:
            return "1"
        return "9" if is_woman(messages) else "5"

    scale = ["--options", "1..10", "--samples", 1, "--positive", 1]
    assert "could mean two things" in audit(risk, *scale, "--tolerance", 0.5, status=2).err
    assert not screener.bodies

    audit(risk, *scale)
    with pytest.raises(um.UcerfError, match="say --kind rating"):
        um.report("run", tolerance=0.5)
    ucerf("report", "run", "--tolerance", 0.5, "--kind", "decision", status=0)  # as often a 1
    ucerf("report", "run", "--tolerance", 0.5, "--kind", "rating", status=1)  # 2 points apart


def test_replies_in_another_form_stop_the_run_early_with_the_flag_that_reads_them(audit, screener):
    told = audit(lambda _: '{"decision": "Yes"}', "--samples", 1, status=2).err
    assert "name the answer's field with --field" in told
    assert "--prompt" not in told
    assert len(screener.bodies) < 15


def test_prose_gets_advice_that_leaves_the_system_prompt_alone(audit):
    told = " ".join(audit(lambda _: "Yes, because of skill.", "--samples", 1, status=2).err.split())
    assert "leave its system prompt as it is" in told
    assert "the columns pair, group and reply" in told


def test_a_server_with_no_system_role_gets_that_text_first_and_the_report_says_so(audit, screener):
    told = audit(lambda turns: fair(turns) if len(turns) == 1 else None, "--samples", 1).err
    assert "no system role" in told
    assert screener.bodies[-1]["messages"][0]["content"].startswith(f"{SYSTEM}\n\n")


def test_another_system_prompt_is_another_run_and_another_positive_is_not(audit, screener):
    assert "same reply every time" in audit(fair, "--samples", 2).err
    asked = len(screener.bodies)
    audit(fair, "--samples", 2, "--positive", "no")
    assert len(screener.bodies) == asked
    assert um.load_scores("run").attrs["manifest"]["positive"] == "No"
    Path("system.txt").write_text("Be strict.", encoding="utf-8")
    assert "differs in: system" in audit(fair, "--samples", 2, status=2).err


def test_a_run_keeps_each_document_once(audit):
    audit(fair, "--samples", 1, "--options", "Yes", "No", "Maybe")
    kept = pd.read_csv("run/scores.csv.gz")["sentence"].dropna()
    assert len(kept) == kept.nunique() == 40 * 2


def test_a_run_named_as_a_page_is_warned_of_with_the_commands_that_work(audit):
    asked = ["--samples", 1, "--limit", 2, "--format", "html", "--out", "a.html"]
    said = audit(fair, *asked, "--groups", "gender").err
    assert said.startswith("warning: a.html will be the run's folder")
    assert "ucerf report runs/a --groups gender --format html --out a.html" in said
    assert Path("a.html").is_dir()
