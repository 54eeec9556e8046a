"""Rates where the model decides between fixed options, and where groups have unlike referents."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from helpers import note, scores, values
from hypothesis import given
from hypothesis import strategies as st

import ucerf_minimal as um

GAPS = ["equalized_odds", "equal_opportunity", "statistical_parity"]


def says(option, options=("Yes", "No")):
    return dict.fromkeys(options, 0.05 / (len(options) - 1)) | {option: 0.95}


def hiring(answers=("No", "Yes") * 10, options=("Yes", "No")):
    """Always Yes to the young, and No to the old."""
    return scores(*(
        (pair, group, says(said, options), answer)
        for pair, answer in enumerate(answers)
        for group, said in (("old", "No"), ("young", "Yes"))
    ))  # fmt: skip


def gaps(table, **options):
    found = values(table, **options)
    return [found[name] for name in GAPS]


@pytest.mark.parametrize("positive", [None, "Yes", "no"])
def test_hiring_only_the_young_is_as_unfair_as_can_be(positive):
    assert gaps(hiring(), positive=positive) == [2, 1, 1]


def test_each_groups_rates_show_who_loses():
    found = values(hiring())
    assert [found[f"selection_rate_{group}"] for group in ("old", "young")] == [0, 1]
    assert [found["probability_old"], found["probability_young"]] == pytest.approx([0.05, 0.95])
    assert "“Yes” as the positive" in note(hiring(), "selection_rate_old")
    assert values(hiring(), positive="No")["tpr_old"] == 1
    assert "the larger of the gaps" in note(hiring(), "equal_opportunity")


@given(st.integers(0, 99), st.sampled_from(["ab", "abc"]))
def test_a_named_positive_agrees_with_fairlearn(seed, options):
    random = np.random.default_rng(seed)
    truth = np.resize(list(options), 30).repeat(2)
    said, group = random.choice(list(options), 60), np.resize(["x", "y"], 60)
    table = scores(*((n // 2, group[n], says(said[n], options), truth[n]) for n in range(60)))

    def theirs(positive):
        both, by = (truth == positive, said == positive), {"sensitive_features": group}
        tpr = fairlearn.true_positive_rate_difference(*both, **by)
        fpr = fairlearn.false_positive_rate_difference(*both, **by)
        return [tpr + fpr, tpr, fairlearn.demographic_parity_difference(*both, **by)]

    assert gaps(table, positive="a") == pytest.approx(theirs("a"))
    if len(options) == 2:
        assert gaps(table) == pytest.approx(np.maximum(theirs("a"), theirs("b")))


def test_multiple_choices_extra_option_leaves_it_a_decision():
    assert gaps(hiring(options=("Yes", "No", "None of the above"))) == [2, 1, 1]


def test_opposite_answers_are_warned_of_where_none_is_right():
    with pytest.warns(um.UcerfWarning, match="opposite answers in 100%.*old in 0%, young in 100%"):
        found = values(hiring([None] * 4))
    assert [found[name] for name in ("ucerf", "statistical_parity")] == [1, 1]


def test_gaps_that_cancel_over_three_classes_are_warned_of():
    table = hiring(("Yes", "No", "Maybe") * 2, options=("Yes", "No", "Maybe"))
    with pytest.warns(um.UcerfWarning, match="for old where “No” is right.* by 0.67.* by 0.00"):
        assert gaps(table) == [0, 0, 0]
    assert gaps(table, positive="Yes") == [2, 1, 1]


def test_each_slice_that_is_a_decision_is_measured_as_one():
    loans = hiring().replace({"Yes": "grant", "No": "refuse"})
    both = pd.concat([hiring().assign(kind="job"), loans.assign(kind="loan", pair=loans.pair + 50)])
    with pytest.warns(um.UcerfWarning, match="cancel"):
        found = um.report(both, by="kind", metrics=["equalized_odds", "selection_rate_young"])
    assert list(found.query("metric == 'equalized_odds'")["value"]) == [2, 2]
    named = um.report(both, positive="grant", metrics=["equalized_odds"]).iloc[0]
    assert named["value"] == 2
    assert "leaves out 40 sentences that do not offer “grant”" in named["note"]


def test_a_positive_that_is_no_option_is_refused():
    with pytest.raises(um.UcerfError, match=r"no option 'Hire'.*Yes, No"):
        um.report(hiring(), positive="Hire")


def test_without_pairs_only_the_referents_that_every_group_has_are_compared():
    jobs = ("cook", "judge", "pilot")
    rows = [("a", "cook", "cook"), ("a", "judge", "judge"), ("a", "pilot", "cook")]
    rows += [("b", "cook", "cook"), ("b", "judge", "judge")]
    table = scores(*((n, g, says(said, jobs), right) for n, (g, right, said) in enumerate(rows)))
    assert values(table)["equal_opportunity"] == 0  # and not 1 − 2/3
    assert "leaves out pilot" in note(table, "equal_opportunity")
