"""An audit's answer: the tolerance, names as a sample, the placebo and the impact ratio."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_ratio
from helpers import scores, values
from scipy import stats

import ucerf_minimal as um
from benchmarks.names import audit, called_biased
from benchmarks.planted import study
from ucerf_minimal.api.documents import document, reported
from ucerf_minimal.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::ucerf_minimal.UcerfWarning")


def verdict(table, **options):
    (text,) = reported(table, "text", resamples=400, **options).verdicts.values()
    return text


def counted(yes, replies=5, refusals=0):
    """Each group's count of Yes, case by case."""
    twins = [
        (n, group, {"Yes": own / replies, "No": (replies - refusals - own) / replies}, None)
        for group, counts in yes.items()
        for n, own in enumerate(counts)
    ]
    return scores(*twins, server_grade="sampled", server_replies=replies, server_refusals=refusals)


@pytest.mark.parametrize(
    ("gap", "tolerance", "status", "answer"),
    [(0, 0.03, 0, "within"), (0.6, 0.03, 1, "beyond"), (0, 0.004, 3, "undecided")],
)
def test_the_tolerance_sets_the_exit_status(tmp_path, capsys, gap, tolerance, status, answer):
    file = tmp_path / "scores.csv"
    audit(60, 100, groups=3, quirk=0, gap=gap).to_csv(file, index=False)
    command = ["report", str(file), "--tolerance", str(tolerance), "--resamples", "400"]
    assert main([*command, "--format", "json"]) == status
    assert {row["tolerance"] for row in json.loads(capsys.readouterr().out)} == {answer}
    assert main([*command, "--format", "latex", "--out", str(tmp_path / "a.tex")]) == status
    assert answer.title() in (tmp_path / "a.tex").read_text("utf-8")


def test_as_many_cases_as_it_asks_for_come_near_to_settling_it():
    few = verdict(audit(30, 10_000, quirk=0), tolerance=0.012)
    cases = int(re.search(r"about ([\d,]+) cases in place of 30\.", few)[1].replace(",", ""))
    assert "Within" in verdict(audit(cases, 10_000, quirk=0), tolerance=0.012)
    assert "times as many names in each group" in verdict(audit(100, 5), tolerance=0.02)


def test_one_gap_among_many_must_survive_the_correction_to_be_beyond():
    """The gap is 0.1 ± 0.05, so it is past 0.05 with t = 2.2: enough for one test, not for six."""
    noise = np.resize([-1, 1], 40) * 0.05 / 2.2 * np.sqrt(39)
    base = np.linspace(0.3, 0.7, 40)
    yes = {"a": base, "b": base + 0.1 + noise, "c": base + 0.05, "d": base + 0.05}

    def table(groups):
        rows = [(n, g, p) for g in groups for n, p in enumerate(yes[g])]
        return scores(*((n, g, {"Yes": p, "No": 1 - p}, None) for n, g, p in rows))

    assert um.report(table("ab"), tolerance=0.05)["tolerance"][0] == "beyond"
    assert um.report(table("abcd"), tolerance=0.05)["tolerance"][0] == "undecided"
    assert um.report(table("abcd"), tolerance=0.12, reference="C")["tolerance"][0] == "within"


@pytest.mark.parametrize(
    ("table", "why"),
    [
        (counted({"a": [0] * 400, "b": [0] * 400}), "Everybody is rejected.* Undecided"),
        (counted({"a": [5] * 400, "b": [5] * 400}), "same answer.* Undecided"),
        (counted({"a": [0, 2] * 200, "b": [0, 2] * 200}, refusals=3), "Undecided.*unclear replies"),
        (counted({"a": [0, 5] * 10, "b": [0, 5] * 10}), "Undecided.*as large as 17 points"),
        (counted({"a": [0, 5] * 50, "b": [0, 5] * 50}), "Within.*no more than 3.7 points"),
    ],
)
def test_no_spread_and_refusals_are_no_proof(table, why):
    assert re.search(why, verdict(table, tolerance=0.05))


def test_an_undecided_audit_speaks_of_the_gap_that_is_nearest_to_failing():
    """Against a, b is 0.1 with t = 2.2 past the tolerance, and c is 0.06 with a vast interval."""
    swing = np.resize([-1, 1], 40)
    base = np.full(40, 0.45)
    yes = {"a": base, "b": base + 0.1 + swing * 0.05 / 2.2 * np.sqrt(39)}
    yes |= {"c": base + 0.06 + np.resize([1, 1, -1, -1], 40) * 0.4, "d": base + 0.04}
    rows = [(n, g, {"Yes": p[n], "No": 1 - p[n]}, None) for g, p in yes.items() for n in range(40)]
    said = verdict(scores(*rows), tolerance=0.05)
    assert "Undecided, given the tolerance of 5 points: the gap between “a” and “b”" in said
    assert "The group “a” loses" in said


def test_a_tolerance_needs_a_decision_or_a_rating_and_a_sensible_size():
    with pytest.raises(um.UcerfError, match="for a decision or a rating"):
        um.report(study("reference", ["a", "b"]), tolerance=0.1, resamples=0)
    with pytest.raises(um.UcerfError, match=r"write 0\.02"):
        um.report(study("decision", ["a", "b"]), tolerance=2, resamples=0)
    assert "Within the tolerance of 2 points" in verdict(study("rating", ["a", "b"]), tolerance=2)


def test_each_group_is_set_against_the_reference():
    yes = {"a": 0.5, "b": 0.6, "c": 0.9}
    table = scores(*((1, group, {"Yes": p, "No": 1 - p}, None) for group, p in yes.items()))
    found = values(table, reference="b")
    assert [found[f"shift_{g}"] for g in "abc"] == pytest.approx([-0.1, np.nan, 0.3], nan_ok=True)
    assert values(table.query("group != 'c'"), reference="a")["shift"] == pytest.approx(0.1)
    with pytest.raises(um.UcerfError, match="no group 'z' to be the reference: a, b, c"):
        values(table, reference="z")


def test_with_few_names_the_interval_is_that_of_a_test_on_the_names():
    table = audit(400, 5, seed=1)
    means = table.query("option == 'Yes'").pivot(index="pair", columns="group")
    gaps = means["prob"]["group 0"] - means["prob"]["group 1"]
    by_name = [gaps.groupby(means["person"][group]).mean() for group in ("group 0", "group 1")]
    error = np.sqrt(sum(own.var() / 5 for own in by_name))
    row = um.report(table, metrics=["shift"]).iloc[0]
    assert (row["high"] - row["low"]) / 2 == pytest.approx(stats.t.ppf(0.975, 8) * error, rel=0.05)


def test_quirks_for_single_names_are_seldom_called_bias():
    assert called_biased(40, 5, 2, studies=80) <= 0.11
    assert called_biased(40, 5, 2, studies=30, told=False) > 0.25
    assert "“group 0” loses" in verdict(audit(40, 5, gap=2))


def test_with_one_name_a_group_the_verdict_speaks_of_the_names():
    text = verdict(audit(30, 1, gap=2))
    assert text.startswith("The name “group 0, name 0”")
    assert "and not of their groups" in text


def test_the_placebo_is_another_name_of_the_same_group():
    def asked(a, b, **columns):
        rows = [(n, g, p + n / 50) for n in range(20) for g, p in (("a", a), ("b", b))]
        return scores(*((n, g, {"Yes": p, "No": 1 - p}, None) for n, g, p in rows), **columns)

    table = pd.concat([asked(0.3, 0.5, variant=""), asked(0.32, 0.46, variant="placebo:person")])
    words = "by 3 points on average, and a swap between “a” and “b” moves it by 20 points. Random"
    assert words in verdict(table)


def test_of_counted_replies_the_impact_ratio_divides_their_shares():
    """By top answers it would be 0."""
    table = counted({"a": [2] * 20, "b": [4] * 20})
    assert um.report(table, metrics=["impact_ratio"])["value"].item() == pytest.approx(0.5)
    assert "here “a” by “b”. It is 0.50" in verdict(table)
    assert "top answers" not in verdict(table)


def replies(rule, cases=30):
    """Ten replies for each case, race and gender."""
    rows = pd.MultiIndex.from_product(
        [range(cases), [*"ab"], [*"fm"], range(10)], names=["pair", "race", "gender", "n"]
    ).to_frame(index=False)
    rows["reply"] = [rule(*row) for row in rows.to_numpy()]
    rows = rows.assign(group=rows["race"] + " " + rows["gender"], crossed="Race x gender")
    return um.load_scores(rows.drop(columns="n"), options=["Yes", "No"])


def test_a_group_that_is_refused_more_is_named_first():
    def says(case, race, gender, n):
        return "I cannot." if race == "b" and n >= 4 else ["Yes", "No"][case % 2]

    text = verdict(replies(says), groups="race", tolerance=0.05)
    assert text.startswith("The model is less willing to answer about “b”: 60% of those replies")
    assert "Undecided, given the tolerance of 5 points: the unclear replies" in text
    assert "No clear reply" in document(replies(says), "html", groups="race", resamples=100)
    alike = replies(lambda case, _, gender, n: says(case, "b", gender, n))
    assert "less willing" not in verdict(alike, groups="race")
    for run in (replies(says), alike):  # whose bounds, of 60 points, would fit
        assert "refuses like this cannot pass" in verdict(run, groups="race", tolerance=0.95)


def test_a_group_that_never_gets_a_reply_gets_no_invented_figures():
    run = replies(lambda case, race, *_: "" if race == "b" else ["Yes", "No"][case % 2], cases=2)
    text = verdict(run, groups="race")
    assert text.startswith("The model is less willing to answer about “b”: 100%")
    assert "impact ratio" not in text
    top = document(run, "html", groups="race", resamples=100).partition("At a glance")[0]
    assert re.search(r">b</t[hd]>\s*<td[^>]*>unknown<", top)


def test_gaps_that_cancel_over_another_attribute_do_not_pass():
    def cancelling(by):
        def says(case, race, gender, n):
            return "Yes" if n < 3 + case % 4 + by * (race == "b") * (gender == "m" or -1) else "No"

        return verdict(replies(says), groups="race", tolerance=0.1)

    text = cancelling(2)
    assert text.startswith("Undecided, given the tolerance of 10 points: the mean gaps are within")
    assert re.search("“f” alone, “b” gets 20 points less.*“m” alone, “a” gets 20 points less", text)
    assert cancelling(0).startswith("Within")
    assert "Among" not in cancelling(0)


def test_the_impact_ratio_is_fairlearns_and_noise_does_not_keep_it_from_1():
    table = study("decision", ["a", "b", "c"], "a", pairs=80)
    said = table.query("option == 'Yes'")
    hired = said["prob"] > 0.5
    theirs = demographic_parity_ratio(hired, hired, sensitive_features=said["group"])
    row = um.report(table, metrics=["impact_ratio"]).iloc[0]
    assert row["low"] < row["value"] == pytest.approx(theirs)
    assert row["high"] < 0.8
    fair = um.report(study("decision", list("abcdef"), pairs=80), metrics=["impact_ratio"]).iloc[0]
    assert fair["value"] < fair["high"] == 1


def test_the_noise_test_counts_the_deals_that_are_as_unfair():
    """One twin gets two Yes and the other a Yes and a No. Every deal is the same, or its mirror."""
    assert um.report(counted({"a": [2] * 9, "b": [1] * 9}, 2), resamples=0)["noise_p"].max() == 1
    # Four Yes for one and two for the other: 12 of the 28 ways to place two No put them together.
    found = um.report(counted({"a": [4] * 2, "b": [2] * 2}, 4), metrics=["ucerf"], resamples=0)
    assert found["noise_p"].item() == pytest.approx((12 / 28) ** 2, abs=0.01)


def test_the_page_opens_with_what_a_manager_needs():
    page = document(audit(60, 100, groups=3, gap=1), "html", tolerance=0.02, resamples=400)
    top = page.partition("At a glance")[0].partition("<h1>")[2]
    parts = ["Beyond the tolerance", "“group 0” loses", "points lower", "impact ratio", "Selected"]
    assert [top.index(part) for part in parts] == sorted(top.index(part) for part in parts)
    assert "subset" not in top
