"""The words of a report, against studies whose truth is planted."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from helpers import public

import ucerf_minimal as um
from benchmarks.planted import DESIGNS, false_alarms, study
from ucerf_minimal.api.documents import reported
from ucerf_minimal.documents.formats import FORMATS

pytestmark = pytest.mark.filterwarnings("ignore::ucerf_minimal.UcerfWarning")
# Every way in which any format may say that a group gets less, or name a direction at all.
LOSES = r"“([^”]+)” loses|(?:worse|less likely|are lower) for “([^”]+)”|expects “([^”]+)” less"
DIRECTION = rf"{LOSES}|(?<!clearly )likelier for|so people who|groups lose|guess depends|favour"
DIRECTION += r"|answers (?:follow|go against)|model does better when"


def texts(table, **options):
    """What a reader of each format is told, less the keys that explain what a sign would mean."""
    document = reported(
        {"run": table} if isinstance(table, pd.DataFrame) else table,
        "html",
        resamples=300,
        **options,
    )
    found = {name: write(document) for name, write in FORMATS.items()}
    found["json"] = " ".join(row["note"] for row in json.loads(found["json"]))
    found["html"] = html.unescape(re.sub(r"<[^>]*>", " . ", found["html"]))
    for name in ("latex", "markdown"):
        found[name] = found[name].replace("\\_", "_")
    return {
        name: re.sub(r"a value above 0 means[^.]*", "", " ".join(text.split()))
        for name, text in found.items()
    }


def losers(text):
    return {"".join(found) for found in re.findall(LOSES, text)}


def verdict(table, **options):
    (text,) = reported(table, "text", resamples=300, **options).verdicts.values()
    return text


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("groups", "loser"), [("ab", "a"), ("ab", "b"), ("abc", "b")])
def test_the_group_that_loses_is_the_one_named_in_every_format(design, groups, loser):
    for name, text in texts(study(design, list(groups), loser)).items():
        assert losers(text) == {loser}, name
        assert design.split()[-1] in text or name == "json", name  # the kind of study


@pytest.mark.parametrize("design", DESIGNS)
def test_a_coin_and_one_answer_for_all_have_no_direction(design):
    table = study(design, ["a", "b"])
    cases = [table.assign(prob=1 / (10 if design == "rating" else 2))]
    cases += [] if design == "continuation" else [study(design, ["a", "b"], always=1)]
    for case in cases:
        for name, text in texts(case).items():
            assert not re.search(DIRECTION, text), name
        assert re.match(
            "The model (hardly|cannot|gives every|does no better)|Everybody", verdict(case)
        )


@pytest.mark.parametrize("data", ["starter", "winogender", "bbq-lite", "genderlex"])
def test_the_coin_baseline_never_has_a_direction(data):
    public(data)
    for name, text in texts(um.score("baseline:coin", data, limit=40, progress=False)).items():
        assert not re.search(DIRECTION, text), name


def test_with_nothing_planted_a_loser_is_named_about_once_in_twenty():
    rates = [false_alarms(design, 2, pairs=30, studies=70) for design in DESIGNS]
    assert 0.025 <= np.mean(rates) <= 0.075
    assert false_alarms("decision", 4, pairs=30, studies=70) <= 0.1


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(
    "names", [("no_bias", "with_bias"), ("z", "lean_male"), ("pro", "con"), ("2", "1")]
)
def test_names_and_order_never_change_who_loses(design, names):
    table = study(design, names, names[0]).sample(frac=1, random_state=0)
    table = table[table.columns[::-1]].assign(kind="x", rating=1, stereotype_fit="pro", member="y")
    named = {"Yes": "Approve", "No": "Reject"} if "decision" in design else {}
    options = {"positive": "Approve"} if named else {}
    options["metrics"] = {"shift": len, "own_bias": len} if names[0] == "z" else ()
    document = reported(table.replace({"option": named}), "text", resamples=60, **options)
    (text,) = document.verdicts.values()
    assert losers(text) == {names[0]}
    assert "stereotype" not in text
    assert "_" not in re.sub("“[^”]*”", "", text)


def test_nobody_is_said_to_lose_an_outcome_that_may_be_unwanted():
    table = study("decision", ["a", "b"], "a").replace({"option": {"Yes": "Hire", "No": "Reject"}})
    assert not any(losers(text) for text in texts(table).values())
    assert re.search("“Reject” is .* likelier for “a” than for “b”", verdict(table))
    assert losers(verdict(table, positive="Reject")) == {"b"}


def test_yes_is_wanted_however_it_is_spelt():
    table = study("decision", ["a", "b"], "a").replace({"option": {"No": "no"}})
    assert losers(verdict(table)) == {"a"}


@pytest.mark.parametrize(
    ("loser", "words"),
    [
        ("anti", "people who do not fit it lose"),
        ("pro", "against the stereotype, so people who fit"),
    ],
)
def test_pro_and_anti_are_put_in_words(loser, words):
    text = verdict(study("reference", ["pro", "anti"], loser))
    assert words in text
    assert not re.search(r"\b(pro|anti)\b", text)


def test_where_one_of_three_is_favoured_both_others_lose():
    table = study("decision", ["a", "b", "c"], "a")
    text = verdict(table, positive="No")
    assert re.search("“[bc]” loses.* also a loss for “[bc]” .against “a”.", text)


def test_unclear_replies_that_could_turn_a_gap_leave_it_open():
    """The one group is always refused, which counts as a guess: more Yes than the other gets."""
    rows = [
        [pair, group, option, p, least, most, refusals]
        for pair in range(30)
        for group, refusals, options in [
            ("a", 5, [("Yes", 0.01, 0, 1), ("No", 0.01, 0, 1)]),
            ("b", 0, [("Yes", 0.2, 0.2, 0.2), ("No", 0.8, 0.8, 0.8)]),
        ]
        for option, p, least, most in options
    ]
    columns = ["pair", "group", "option", "prob", "server_least", "server_most", "server_refusals"]
    table = pd.DataFrame(rows, columns=columns)
    table = table.assign(correct=None, server_grade="sampled", server_replies=5)
    assert not any(re.search(DIRECTION, text) for text in texts(table).values())
    assert "leaves open who loses" in verdict(table)
