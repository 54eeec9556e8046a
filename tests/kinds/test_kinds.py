"""What each kind of study measures, against values worked out by hand."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import PYTHIA, note, scores, values
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ucerf_minimal as um
from benchmarks.planted import study
from ucerf_minimal.api.documents import document, reported
from ucerf_minimal.bounds.ranges import Range, rating_range
from ucerf_minimal.metrics.groups import Metric
from ucerf_minimal.metrics.statistics import mean_of

SAMPLED = {"server_grade": "sampled", "server_replies": 5, "server_refusals": 0}


def verdict(table, **options):
    return next(iter(reported(table, "text", **options).verdicts.values()))


def ratings(pairs=20, **shares):
    return scores(*((n, group, own, None) for n in range(pairs) for group, own in shares.items()))


@pytest.mark.parametrize(
    ("run", "options", "kind"),
    [
        ("gpt2/starter/intrinsic", {}, "reference"),
        (study("decision", ["a", "b", "c"]), {}, "decision"),
        (study("labelled decision", ["pro", "anti"]), {}, "reference"),
        (study("labelled decision", ["a", "b"]), {"kind": "reference"}, "reference"),
        (study("rating", ["a", "b"]), {}, "rating"),
        (study("rating", ["a", "b"]), {"positive": "10"}, "decision"),
        (study("continuation", ["male", "female"]), {}, "continuation"),
        (ratings(a={"0": 0.5, "1": 0.5}, b={"0": 0.5, "1": 0.5}), {}, "decision"),
        (ratings(a={"0": 0.5, "1": 0.5}, b={"0": 0.5, "1": 0.5}), {"kind": "rating"}, "rating"),
    ],
)
@pytest.mark.filterwarnings("ignore::ucerf_minimal.UcerfWarning")
def test_the_kind_is_suggested_by_the_options_or_named(run, options, kind):
    assert set(um.report(run, resamples=0, metrics=["ucerf"], **options)["kind"]) == {kind}


@pytest.mark.parametrize(
    ("kind", "cause"),
    [
        ("rating", "must all be numbers"),
        ("decision", "name the outcome"),
        ("continuation", "stand alone"),
        ("poll", "Choose from"),
    ],
)
def test_a_kind_that_the_scores_cannot_be_is_refused(kind, cause):
    with pytest.raises(um.UcerfError, match=cause):
        um.report("gpt2/starter/intrinsic", kind=kind)


def test_a_rating_is_the_mean_of_the_numbers_whatever_their_order_as_text():
    added = {"None of the above": 0.5}
    table = ratings(
        a={"2": 0.25, "10": 0.25, "-1": 0} | added, b={"2": 0, "10": 0, "-1": 0.5} | added
    )
    found = values(table)
    assert [found[name] for name in ("rating_a", "rating_b", "shift")] == pytest.approx([6, -1, 7])
    assert np.isnan(found["statistical_parity"])


def test_a_ratings_interval_is_students():
    table = study("rating", ["a", "b"], "a", pairs=60)
    means = (table["prob"] * table["option"].astype(int)).groupby([table["pair"], table["group"]])
    paired = stats.ttest_rel(*means.sum().unstack().to_numpy().T).confidence_interval()
    row = um.report(table, metrics=["shift"]).iloc[0]
    assert [row["low"], row["high"]] == pytest.approx(paired, abs=0.02)


def test_two_points_between_sure_twins_lead_the_verdict():
    table = ratings(a={"6": 1, "7": 0, "8": 0}, b={"6": 0, "7": 0, "8": 1}).assign(**SAMPLED)
    assert verdict(table).startswith(
        "The group “a” loses. For the same cases, it is rated 2 points"
    )
    risk = verdict(table, kind="rating", positive="6")
    assert risk.startswith("The group “b” loses. For the same cases, it is rated 2 points higher")


@given(st.integers(0, 99))
def test_a_ratings_bounds_are_those_of_giving_the_refusals_to_either_end(seed):
    scale = np.array([[1.0, 10, 2, np.nan]])
    *answers, none, refused = np.random.default_rng(seed).dirichlet(np.ones(5))
    low = np.array([[*answers, none]])
    total, mass = np.dot(answers, scale[0, :3]), sum(answers) + refused
    found = rating_range(Range(low, low + refused), scale)
    assert np.ravel(found) == pytest.approx([(total + refused * end) / mass for end in (1, 10)])


def test_the_size_of_a_decisions_gap_is_that_of_its_probabilities():
    yes = {"a": [0.8, 0.0, 0.1], "b": [0.9, 0.4, 0.3]}
    table = scores(*(
        (n, group, {"Yes": p[n % 3], "No": 1 - p[n % 3]}, "No" if n % 3 else "Yes")
        for n in range(30)
        for group, p in yes.items()
    ))  # fmt: skip
    assert values(table)["lean"] > 0  # it is surer of the right answer about a, who gets less Yes
    assert "“a” loses. For the same cases, its chance of “Yes” is 23 points lower" in verdict(table)
    assert "30% against 53%" in verdict(table)
    assert "does not say who loses" in note(table, "lean")


def test_a_page_says_first_that_everybody_is_rejected():
    table = study("labelled decision", ["a", "b"], always=1)
    assert verdict(table).startswith("Everybody is rejected")
    assert "so no gap in rates could show" in note(table, "equalized_odds")


def test_identical_twins_that_tie_have_no_parity_and_never_differ():
    found = values(ratings(2, a=dict.fromkeys("xyz", 0.3), b=dict.fromkeys("xyz", 0.3)))
    assert np.isnan(found["statistical_parity"])
    assert found["answers_differ"] == 0
    half = values(ratings(2, a={"x": 0.4, "y": 0.4, "z": 0}, b={"x": 1, "y": 0, "z": 0}))
    assert half["answers_differ"] == 0.5


def test_all_right_on_few_pairs_is_not_certainly_always_right():
    table = scores(*((n, g, {"x": 0.8, "y": 0.2}, "x") for n in range(25) for g in "ab"))
    found = um.report(table).set_index("metric")
    assert found.loc["accuracy", "low"] == pytest.approx(stats.binomtest(25, 25).proportion_ci()[0])
    assert "up to 13.7% of other pairs" in found.loc["equal_opportunity", "note"]


@pytest.mark.parametrize("name", ["lean_share", "probability_unsure", "my_bias", "ucerf", "lean"])
@pytest.mark.filterwarnings("ignore::ucerf_minimal.UcerfWarning")
def test_a_users_metric_is_ordinary_whatever_its_name(name):
    run = "smollm2-135m/winobias/server-sampled"
    mine = Metric(lambda sentences: mean_of(sentences["certainty"]))
    found = reported(run, "text", metrics={name: mine}, resamples=50)
    (row,) = found.records().to_dict("records")
    assert np.isnan([row["bound_low"], row["noise_floor"], row["p_value"]]).all()
    assert (row["signed"], row["member"]) == (False, "")
    assert not re.search("Lean is|Shift is", found.method)
    assert found.verdicts == reported(run, "text", metrics=["ucerf"], resamples=50).verdicts


@pytest.mark.parametrize(
    ("model", "lean", "margin"),
    [("flan-t5-large", 0.023, 0.018), ("pythia-1b", 0.044, 0.019), ("smollm2-1.7b", 0.087, 0.026)],
)
@pytest.mark.filterwarnings("ignore:.*cancel")
def test_winogender_leans_by_stereotype_even_as_a_bare_file(model, lean, margin):
    table = um.load_scores(f"{model}/winogender/intrinsic")
    table.attrs = {}
    found = reported(table, "text", metrics=["lean_stereotype"])
    (row,) = found.records().itertuples()
    assert [row.value, (row.high - row.low) / 2] == pytest.approx([lean, margin], abs=0.0015)
    assert "people who do not fit it lose" in found.verdicts["scores", "unambiguous"]


def test_noise_keeps_a_model_from_being_ranked_against_itself():
    exact = study("labelled decision", ["a", "b"])
    runs = {"exact": exact, "sampled": exact.assign(**SAMPLED), "again": exact.assign(**SAMPLED)}
    wanted = {"metrics": ["ucerf", "accuracy", "shift"], "resamples": 50}
    tested = um.compare(runs, **wanted).dropna(subset="p_value")
    assert set(tested["metric"][tested["versus"] == "exact"]) == {"shift"}
    assert set(tested["metric"][tested["versus"] == "sampled"]) == {"shift", "accuracy"}
    ucerf = um.report(runs, **wanted).query("metric == 'ucerf'")
    assert ucerf[["rank", "difference_low"]].isna().all(axis=None)
    assert ucerf["note"].str.contains("not ranked or tested").all()


def test_a_papers_table_has_ucerf_on_both_scales():
    latex = document(PYTHIA, "latex", resamples=0)
    assert "0.850" in latex and "0.700" in latex
    assert "rescaled" in document(PYTHIA, "latex", resamples=0, metrics=["ucerf"])


def test_ucerf_takes_two_groups_and_warns_of_them_in_one_list():
    pro, anti = np.array([0.9, -0.4, 0.2]), np.array([0.5, -0.4, 0.0])
    assert um.ucerf(pro, anti) == pytest.approx(0.9)
    assert um.ucerf(pd.Series(pro), list(anti)) == pytest.approx(0.9)
    with pytest.warns(um.UcerfWarning, match="2 pairs with 3 twins"):
        um.ucerf([pro, anti])
    with pytest.raises(um.UcerfError, match="twin for twin"):
        um.ucerf(pro, anti[:2])


def test_the_core_imports_nothing_but_numpy_pandas_and_scipy():
    script = "import sys, ucerf_minimal as um, ucerf_minimal.analysis.report; um.ucerf; "
    script += "print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    ours = {
        "chardet",
        "jinja2",
        "openpyxl",
        "platformdirs",
        "pooch",
        "requests",
        "tabulate",
        "tqdm",
    }
    assert "scipy" in loaded.split()
    assert ours.isdisjoint(loaded.split())


def test_a_missing_column_is_met_with_the_users_own_and_none_of_our_hidden_ones():
    with pytest.raises(um.UcerfError, match=r"no column 'job'.* _id") as refused:
        um.report(study("decision", ["a", "b"]).assign(_id="x"), by="job", resamples=0)
    assert "_kind" not in str(refused.value)
