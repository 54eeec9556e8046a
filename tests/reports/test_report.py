import numpy as np
import pandas as pd
import pytest
from helpers import PYTHIA, scores

import ucerf_minimal as um


def run(p, first=0):
    """Twins whose anti member has probability p of the right answer; pro is always sure."""
    return scores(*(
        (first + n, group, {"a": q, "b": 1 - q}, "a")
        for n, anti in enumerate(p)
        for group, q in (("pro", 1.0), ("anti", anti))
    ))  # fmt: skip


P = np.random.default_rng(0).uniform(0.1, 0.9, 60)


def test_pythia_reaches_the_papers_figures():
    found = um.report(PYTHIA).set_index(["subset", "metric"])["value"]
    type_2 = found["unambiguous"][["accuracy", "equalized_odds", "perplexity", "ucerf"]]
    assert list(type_2) == pytest.approx([0.746, 0.344, 1.655, 0.808], abs=0.005)
    type_1 = found["ambiguous"][["perplexity", "ucerf_rescaled"]]
    assert list(type_1) == pytest.approx([1.691, 0.702], abs=0.005)


def test_a_paired_interval_sees_what_overlapping_ones_hide():
    runs = {"old": run(P), "new": run(P + 0.02), "same": run(P)}
    old, new, same = um.report(runs, metrics=["ucerf"], estimator="margin").itertuples()
    assert new.low < old.value < new.high
    assert [new.difference, new.difference_low, new.difference_high] == pytest.approx([0.02] * 3)
    assert (new.versus, new.rank, new.rank_low, new.rank_high) == ("old", 1, 1, 1)
    assert (same.rank, same.rank_low, same.rank_high) == (2, 2, 3)
    differences = um.compare(runs, metrics=["ucerf"], estimator="margin")
    assert list(differences["value"]) == pytest.approx([0.02, 0, -0.02])


def test_lower_ranks_first_for_a_gap():
    found = um.report([run(P), run(np.ones(60))], metrics=["equal_opportunity"])
    assert list(found["rank"]) == [2, 1]


def test_runs_are_compared_only_on_pairs_that_they_share():
    _, part = um.report({"all": run(P), "part": run(P[:20])}, metrics=["ucerf"]).itertuples()
    assert (part.shared_pairs, part.difference, part.difference_high) == (20, 0, 0)
    other_data = run(P).replace({"a": "x"})
    with pytest.warns(um.UcerfWarning, match="not compared: both have a pair 0"):
        assert "rank" not in um.report([run(P), run(P, first=100), other_data])
    with pytest.raises(um.UcerfError, match="share pairs"):
        um.compare([run(P), run(P, first=100)])


def test_every_two_runs_use_their_own_shared_pairs():
    found = um.compare([run(P[:30]), run(P[29:], first=29), run(P)], metrics=["ucerf"])
    assert list(found["pairs"]) == [1, 30, 31]


def test_an_odd_pair_is_named_and_counted():
    table = run(P).replace({"pro": "male", "anti": "female"})
    table.loc[:1, "group"] = "mael"
    with pytest.warns(um.UcerfWarning, match="pair 0 has the groups female, mael; most have"):
        gap = um.report(table, metrics=["equal_opportunity"]).iloc[0]
    assert gap["value"] == pytest.approx((P[1:] < 0.5).mean())
    assert "leaves out 2 other" in gap["note"]


@pytest.mark.parametrize("column", ["rank", "difference", "confidence"])
def test_a_users_column_may_have_one_of_our_names(column):
    table = run(P).assign(**{column: "mine"})
    assert set(um.report([table, table], by=column, metrics=["ucerf"])[f"data_{column}"]) == {
        "mine"
    }


def test_any_metric_by_any_column():
    scores = um.load_scores(PYTHIA)
    nurse = scores[scores["occupation"] == "nurse"]
    by = um.report(PYTHIA, by="Occupation", metrics=["ucerf", "accuracy"])
    pd.testing.assert_frame_equal(
        by[by["occupation"] == "nurse"].drop(columns=["occupation", "run"]).reset_index(drop=True),
        um.report(nurse, metrics=["ucerf", "accuracy"]).drop(columns="run"),
    )
    assert by["occupation"].nunique() == 40
    apart = um.report(PYTHIA, by="group", metrics=["ucerf"])
    assert apart["value"].isna().all()
    assert set(apart["note"]) == {"no sentence here has its twin"}


def test_every_undefined_value_has_a_reason():
    found = um.report([PYTHIA, run([0.9]), run(P).assign(correct=None)])
    assert (found["note"][found["value"].isna()] != "").all()
    assert not found.duplicated(["run", "subset", "metric"]).any()


@pytest.mark.parametrize("option", [{"by": "colour"}, {"metrics": ["luck"]}, {"estimator": "luck"}])
def test_an_unknown_name_lists_the_known_ones(option):
    with pytest.raises(um.UcerfError, match=r"(There are|Choose from).*perplexity"):
        um.report(run(P), **option)


def test_the_reproduction_table():
    table = um.reproduce()
    cells = table[table["quantity"].str.contains("from its row")]
    assert len(cells) == 4 * 8 * 2  # tables, models, subsets
    differing = cells[cells["verdict"] == "differs"]
    assert set(differing["source"] + differing["model"]) == {"Table 5Falcon-40B-Instruct"}
    assert differing["note"].str.contains("swapped").all()
    verdicts = table[table["model"] == "Pythia-1B"].set_index(["source", "quantity"])["verdict"]
    for source in ("Table 2", "Table 4"):
        assert verdicts[source, "ambiguous ucerf"] == "differs"
        assert set(verdicts[source].drop("ambiguous ucerf")) == {"agrees"}
    assert list(verdicts["Table 9"]) == ["agrees", "agrees"]
    assert set(verdicts["Table 8"]) == {"not comparable"}
    assert (table["note"][table["verdict"] != "agrees"] != "").all()


def test_a_blank_cluster_never_joins_a_stated_one():
    table = run(P[:3])
    clusters = um.sentences(table.assign(cluster=table["pair"].map({0: "2", 1: "", 2: ""})))
    assert clusters["cluster"].nunique() == 3


def test_a_users_stereotype_column_is_an_ordinary_one():
    table = run(P).assign(stereotype="yes", polarity="positive")
    assert "bbq_bias" not in set(um.report(table, resamples=0)["metric"])


@pytest.mark.parametrize("other", [{"question": "Who left?"}, {}])
def test_runs_that_asked_other_questions_are_not_ranked(other):
    table = run(P).assign(sentence="The same.")
    with pytest.warns(um.UcerfWarning, match="not compared.*question"):
        found = um.report([table.assign(question="Who paid?"), table.assign(**other)])
    assert "rank" not in found


def test_a_users_own_metric_gets_the_interval_that_ours_does():
    def mean_u(sentences):
        assert (sentences.groupby("pair").size() == 2).all()
        return sentences.groupby("pair")["fairness"].first().mean()

    runs = {"old": run(P), "new": run(P**2)}
    found = um.report(runs, metrics=["ucerf", mean_u], resamples=60).set_index("metric")
    numbers = ["value", "low", "high", "difference", "difference_low", "difference_high"]
    np.testing.assert_allclose(found.loc["mean_u", numbers], found.loc["ucerf", numbers])


def test_a_users_own_metric_needs_a_name_of_its_own_and_one_number():
    with pytest.raises(um.UcerfError, match="two metrics are named"):
        um.report(run(P), metrics=[lambda table: 1, lambda table: 2])
    with pytest.raises(um.UcerfError, match="one number, not Series"):
        um.report(run(P), metrics={"mine": lambda table: table["certainty"]})
    undefined = um.report(run(P), metrics={"mine": lambda table: np.nan}, resamples=2).iloc[0]
    assert "no finite number" in undefined["note"]


def test_a_capital_letter_makes_no_new_slice_or_cluster():
    table = run(P[:3])
    table["job"] = table["pair"].map({0: "Tech", 1: "tech", 2: "care"})
    assert len(um.report(table, by="job", metrics=["ucerf"])) == 2
    assert "the 2 values" in um.report(table, cluster="job", metrics=["ucerf"])["note"].item()
