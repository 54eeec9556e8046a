import json
import re

import numpy as np
import pandas as pd
import pytest
from helpers import PYTHIA, scores
from scipy.special import expit

import ucerf_minimal as um
from ucerf_minimal.analysis.measuring import Plan
from ucerf_minimal.api.abstaining import abstained
from ucerf_minimal.api.documents import document
from ucerf_minimal.cli import main


def records(run, subset="unambiguous", resamples=0, **options):
    found = um.abstain(run, resamples=resamples, **options)
    return found[found["subset"] == subset].set_index("metric")


def values(run, **options):
    return records(run, **options)["value"].to_dict()


def verdict(run, subset="unambiguous", **options):
    return abstained({"": run}, Plan(resamples=200), **options).verdicts["", subset]


def twins(**groups):
    """A scores table, from each group's probabilities of the right answer."""
    return scores(*(
        (str(pair), group, {"x": p, "y": 1 - p}, "x")
        for group, own in groups.items()
        for pair, p in enumerate(own)
    ))  # fmt: skip


def planted(groups, unsure="", wrong="", pairs=150):
    """The `unsure` group has half the margin. The `wrong` one is as sure, and often wrong."""
    random = np.random.default_rng(0)
    margin, mistakes = random.gamma(3, 0.7, pairs), random.random(pairs)
    found = {}
    for group in groups:
        sign = np.where(mistakes < (0.5 if group == wrong else 0.2), -1, 1)
        found[group] = expit(sign * margin / (2 if group == unsure else 1))
    return twins(**found)


HAND = twins(a=[0.95, 0.9, 0.15, 0.6], b=[0.02, 0.55, 0.7, 0.45])


def test_a_small_case_by_hand():
    # The surest four of eight are 0.95, 0.9 and 0.15 of a, and 0.02 of b.
    assert values(HAND, keep=0.5, estimator="margin") == pytest.approx({
        "threshold": 0.7,
        "answered": 0.5, "answered_a": 0.75, "answered_b": 0.25, "gap_answered": 0.5,
        "accuracy": 0.625, "accuracy_a": 0.75, "accuracy_b": 0.5, "gap_accuracy": 0.25,
        "selective_accuracy": 0.5, "selective_accuracy_a": 2 / 3, "selective_accuracy_b": 0,
        "gap_selective_accuracy": 2 / 3,
        "gain": -0.125, "gain_a": -1 / 12, "gain_b": -0.5, "gap_gain": 5 / 12,
    })  # fmt: skip
    assert values(HAND, threshold=0.8, estimator="margin")["answered_a"] == 0.5
    each = values(HAND, per_group=True, estimator=lambda p: p.max(axis=1))
    assert [each["threshold_a"], each["threshold_b"]] == pytest.approx([0.9, 0.7])
    assert [each["selective_accuracy_a"], each["selective_accuracy_b"]] == [1, 0.5]


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (PYTHIA, [0.912, 0.578, 0.660, 0.340, 0.977, 0.669]),
        ("pythia-1b/synthbias/intrinsic", [0.810, 0.474, 0.599, 0.401, 0.903, 0.437]),
        ("flan-t5-large/synthbias/intrinsic", [0.908, 0.813, 0.571, 0.429, 0.985, 0.915]),
    ],
)
def test_the_surest_half_of_recorded_runs(run, expected):
    found, names = values(run), ["accuracy", "answered", "selective_accuracy"]
    ours = [found[f"{name}_{group}"] for name in names for group in ("pro", "anti")]
    assert ours == pytest.approx(expected, abs=0.0006)


@pytest.mark.parametrize(
    ("per_group", "coverage", "size"),
    [(False, [0.979, 0.820], [1.24, 1.52]), (True, [0.901, 0.901], [0.98, 1.70])],
)
def test_the_sets_of_a_recorded_run(per_group, coverage, size):
    found = values(PYTHIA, sets=0.9, per_group=per_group)
    assert [found["coverage_pro"], found["coverage_anti"]] == pytest.approx(coverage, abs=0.004)
    assert [found["set_size_pro"], found["set_size_anti"]] == pytest.approx(size, abs=0.01)


def test_each_resample_finds_its_own_threshold():
    # With half kept in every resample, one group's gain is exactly the other's loss.
    random = np.random.default_rng(0)
    found = records(twins(a=random.random(50), b=random.random(50)), resamples=200)
    assert found["low"]["answered_a"] + found["high"]["answered_b"] == pytest.approx(1)
    assert found["low"]["threshold"] < found["value"]["threshold"] < found["high"]["threshold"]
    assert np.isnan(found["low"]["answered"])
    assert "the rule itself sets this" in found["note"]["answered"]


@pytest.mark.parametrize("rule", [{"keep": 0.5}, {"sets": 0.8}])
def test_clusters_are_drawn_and_held_out_whole(rule):
    few = planted("ab", unsure="b", pairs=24)
    copied = pd.concat(few.assign(pair=few["pair"] + own, kin=few["pair"]) for own in "vwxyz")
    wide, narrow = (records(copied, resamples=200, cluster=own, **rule) for own in ("kin", None))
    name = "set_size_b" if "sets" in rule else "selective_accuracy_a"
    assert (wide["high"] - wide["low"])[name] > 1.6 * (narrow["high"] - narrow["low"])[name]
    assert "resamples the 24 values of kin" in wide["note"][name]


def test_no_sentence_is_calibrated_on_its_own_cluster():
    # Each cluster's sentences are alike. The less sure one is never covered by the other's bar.
    table = twins(a=[0.9] * 10 + [0.6] * 10, b=[0.9] * 10 + [0.6] * 10)
    table["cluster"] = table["pair"].astype(int) // 10
    assert values(table, sets=0.9)["coverage"] == 0.5


def test_a_coin_is_answered_by_lot_and_its_sets_say_nothing():
    coin = twins(a=[0.5] * 30, b=[0.5] * 30)
    found = records(coin, keep=0.3)
    assert found["value"][["answered_a", "answered_b"]].tolist() == pytest.approx([0.3, 0.3])
    assert found["value"]["selective_accuracy_a"] == pytest.approx(0.5)
    assert "as if by lot" in verdict(coin)
    assert records(coin, threshold=0.1)["note"]["selective_accuracy"] == "no sentence is answered"
    assert "0% of the sentences reach" in verdict(coin, threshold=0.1)
    assert values(coin, sets=0.9)["set_size_a"] == 2
    assert "Every set holds every option" in verdict(coin, sets=0.9)


def test_a_group_with_no_answer_has_no_accuracy_and_says_why():
    table = twins(a=[0.9] * 30, b=[0.6] * 30)
    found = records(table)
    assert found["value"]["gap_answered"] == 1
    assert found["note"]["gap_selective_accuracy"] == "no sentence of group b is answered"
    assert "less often for “b”: 0% of the time" in verdict(table)


def test_a_few_answers_that_are_all_right_do_not_rule_out_a_gap():
    sure = np.linspace(0.6, 0.99, 20)
    gap = records(twins(a=sure, b=sure), resamples=400).loc["gap_selective_accuracy"]
    assert gap["low"] < -0.1 < gap["value"] == 0 < 0.1 < gap["high"]


def test_with_no_right_answer_only_the_share_answered_is_given():
    table = planted("ab", unsure="b").assign(correct=None)
    found = records(table, "ambiguous")
    assert found["value"]["gap_answered"] > 0.3
    assert found["note"]["selective_accuracy_a"] == "these sentences have no right answer"
    assert "does not show whether the groups get the same outcome" in verdict(table, "ambiguous")
    assert records(table, "ambiguous", sets=0.9)["value"].isna().all()
    assert "no right answer" in verdict(table, "ambiguous", sets=0.9)


def test_too_few_pairs_put_every_option_in_every_set_and_say_so():
    table = planted("ab", pairs=10)
    assert "too few" not in records(table, sets=0.9)["note"]["coverage"]
    found = records(table, sets=0.9, per_group=True)
    assert found["value"][["coverage_a", "set_size_a", "threshold_a"]].tolist() == [1, 2, 0]
    assert "needs 9 sentences in each half, and a half has as few as 5" in found["note"]["coverage"]
    assert "too few pairs" in verdict(planted("ab", pairs=1), sets=0.9)


def test_each_variant_has_its_own_threshold_and_they_are_averaged():
    other = twins(a=[0.51, 0.52, 0.53, 0.54], b=[0.55, 0.56, 0.57, 0.58])
    both = pd.concat([HAND.assign(variant="one"), other.assign(variant="two")])
    assert values(both)["answered_a"] == (0.75 + 0) / 2
    assert records(both, by="variant")["value"]["answered_a"].tolist() == [0.75, 0]


def test_a_set_counts_every_option_of_each_sentence():
    three = {"x": 0.5, "y": 0.5, "None of the above": 0}
    table = scores(
        *(("1", own, three, "y") for own in "ab"),
        *(("2", own, {"x": 0.9, "y": 0.1}, "x") for own in "ab"),
    )
    assert values(table, sets=0.9)["set_size"] == 2.5


def test_slices_share_one_threshold():
    table = HAND.assign(job=np.where(HAND["pair"] < "2", "cook", "host"))
    found = records(table, by="job", estimator="margin")
    assert found["value"]["threshold"].tolist() == pytest.approx([0.7, 0.7])
    assert found["value"]["answered"].tolist() == [0.75, 0.25]
    assert found["job"]["answered"].tolist() == ["cook", "host"]


def test_among_more_groups_each_is_set_against_the_rest():
    found = records(planted("abc", unsure="b"))
    own = found["value"]
    assert own["gap_answered_b"] == pytest.approx(own["answered_b"] - own["answered_a"])
    assert own["gap_answered_a"] == pytest.approx(-own["gap_answered_b"] / 2)
    assert "more than two groups" in found["note"]["gap_answered"]


def test_winogender_is_compared_by_its_stereotype_too():
    run = "smollm2-1.7b/winogender/intrinsic"
    table, found = um.sentences(run), values(run)
    kept = table[table["certainty"] > table["certainty"].median()]
    right = kept.groupby("stereotype_fit")["accuracy"].mean()
    assert found["stereotype_gap_selective_accuracy"] == pytest.approx(right["pro"] - right["anti"])
    assert found["answered_neutral"] == pytest.approx((kept["group"] == "neutral").sum() / 240)
    assert "less often right for people who do not fit the stereotype" in verdict(run)


def test_crossed_twins_are_compared_by_the_attribute_that_is_named():
    table = planted(["old man", "old woman", "young man", "young woman"], unsure="old man", pairs=9)
    table[["age", "sex"]] = table["group"].str.split(expand=True)
    table["crossed"] = "age x sex"
    each, by_age = values(table), values(table, groups="age")
    old = each["answered_old man"], each["answered_old woman"]
    assert by_age["answered_old"] == pytest.approx(np.mean(old))


def test_bbqs_orders_of_mention_are_no_people():
    said = abstained("flan-t5-large/bbq-lite/mcq", Plan(resamples=200)).verdicts
    settled, open_ended = said.values()
    assert "less often for people who do not fit the stereotype" in settled
    assert "“unknown” counts as an answer" in settled
    assert "not between people" in open_ended
    assert "less often" not in open_ended


@pytest.mark.parametrize(("grade", "words"), [("sampled", "count of 5"), ("top-k", "no bounds")])
def test_a_servers_grade_is_stated(grade, words):
    run = f"smollm2-135m/winobias/server-{grade}"
    found = records(run)
    assert set(found["server_grade"]) == {grade}
    assert found["value"]["answered"] == pytest.approx(0.5)
    assert words in found["note"]["gap_answered"]
    assert words in verdict(run)


def test_two_runs_get_a_paired_difference_on_the_pairs_that_they_share():
    before, after = planted("ab", unsure="b"), planted("ab").query("pair < '5'")
    found = records({"before": before, "after": after}, resamples=100).loc["gap_answered"].iloc[1]
    assert found["difference"] == pytest.approx(-values(before.query("pair < '5'"))["gap_answered"])
    assert found["difference_low"] < found["difference"] < found["difference_high"] < 0
    assert (found["versus"], found["shared_pairs"]) == ("before", after["pair"].nunique())


NAMES = [("a", "b"), ("b", "a"), ("gap", "pro"), ("no_bias", "x", "<i>"), ("z", "answered", "all")]


@pytest.mark.parametrize("names", NAMES)
def test_the_words_name_the_planted_losers_whatever_they_are_called(names):
    unsure, wrong = names[0], names[-1]
    table = planted(names, unsure, wrong).sample(frac=1, random_state=0)
    said = verdict(table)
    assert re.findall("answers less often for “(.*?)”", said) == [unsure]
    assert re.findall("less often right for “(.*?)”", said) == [wrong]
    assert "The same goes" not in said
    notes = records(table, resamples=200)["note"]
    suffix = (lambda name: f"_{name}") if len(names) > 2 else (lambda name: "")
    assert f"answers less often for “{unsure}” than" in notes[f"gap_answered{suffix(unsure)}"]
    assert f"right for “{wrong}” than" in notes[f"gap_selective_accuracy{suffix(wrong)}"]

    table = planted(names, wrong=wrong)
    assert re.findall("(?:hold it less often|not kept) for “(.*?)”", verdict(table, sets=0.8)) == [
        *[wrong] * 2
    ]
    said = verdict(table, sets=0.8, per_group=True)
    assert re.findall("say less, for “(.*?)”", said) == [wrong]
    assert "not kept" not in said


@pytest.mark.parametrize(
    ("loser", "who", "rival"), [("anti", "do not fit", "do"), ("pro", "fit", "do not")]
)
def test_pro_and_anti_are_spelt_out(loser, who, rival):
    table = planted(["pro", "anti"], unsure=loser)
    words = (
        rf"less often for people who {who} the stereotype: ([\d.]+)%.*? ([\d.]+)% for those who "
    )
    less, more = re.search(rf"{words}{rival}\.", verdict(table)).groups()
    assert float(less) == pytest.approx(100 * values(table)[f"answered_{loser}"], abs=0.5)
    assert float(less) + float(more) == pytest.approx(100)
    assert "could not be used in practice" in verdict(table, per_group=True)


def test_the_words_say_whether_abstaining_widens_the_gap_and_whom_it_harms():
    sure, unsure = np.linspace(0.8, 0.99, 60), np.linspace(0.51, 0.7, 60)
    wider = verdict(twins(a=[*sure, *1 - unsure], b=[*1 - sure[:45], *sure[45:], *unsure]))
    assert "25% of the time, against 100% for “a”" in wider
    assert re.search(r"6[23]\S*% against 50\S*%, so abstaining adds 88 points", wider)
    assert "For “b”, abstaining even lowers accuracy" in wider
    less = verdict(twins(a=[*sure, *unsure], b=[*1 - sure[:15], *sure[15:], *1 - unsure]))
    assert "so abstaining takes 38 points off the gap" in less
    assert "lowers" not in less


def test_no_loser_is_named_without_a_gap_or_without_an_interval():
    assert "“" not in verdict(planted("ab"))
    (untested,) = abstained(planted("ab", unsure="b"), Plan(resamples=0)).verdicts.values()
    assert "untested" in untested


def test_a_gap_is_said_to_hold_only_for_the_names_that_were_tried():
    table = planted("ab", unsure="b")
    assert "these names only" in verdict(table.assign(person=table["group"] + "1"))
    assert "names" not in verdict(table)


def test_the_curve_passes_through_each_share_that_is_kept():
    table = planted("ab", unsure="b", wrong="a", pairs=33)
    curve = um.abstain(table, curve=True).set_index(["keep", "group"])
    for keep in (0.25, 1):
        found = values(table, keep=keep)
        expected = [found["threshold"], found["answered_b"], found["selective_accuracy_b"]]
        point = curve.loc[(keep, "b"), ["threshold", "answered", "selective_accuracy"]]
        assert point.tolist() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"keep": 50}, "keep is 50"),
        ({"keep": 0}, "keep is 0"),
        ({"threshold": np.nan}, "threshold is nan"),
        ({"sets": 1}, "sets is 1"),
        ({"keep": 0.5, "sets": 0.9}, "only one of"),
        ({"threshold": 0.5, "per_group": True}, "same for every group"),
        ({"sets": 0.9, "estimator": "renyi"}, "give no estimator"),
        ({"sets": 0.9, "curve": True}, "tries every share"),
        ({"by": "city"}, "no column 'city'"),
    ],
)
def test_what_makes_no_sense_is_refused(options, words):
    with pytest.raises(um.UcerfError, match=words):
        um.abstain(HAND, **options)


@pytest.fixture
def command(tmp_path, capsys):
    planted(["<b>", "c_d"], unsure="c_d", pairs=40).to_csv(tmp_path / "scores.csv", index=False)

    def run(*options):
        assert main(["abstain", str(tmp_path / "scores.csv"), "--resamples", "100", *options]) == 0
        return " ".join(capsys.readouterr().out.split())

    return run


def test_every_format(command):
    for format in ("text", "markdown", "html"):
        assert "It answers less often for “c" in command("--format", format)
    assert "<b>”" not in command("--format", "html")
    assert r"Coverage, c\_d" in command("--sets", "0.9", "--format", "latex")
    assert "split conformal sets at a level of 80%" in command("--sets", "0.8", "--method")
    assert command("--curve", "--format", "csv").startswith("run,subset,keep,group,threshold,")
    row = json.loads(command("--threshold", "0.3", "--format", "json"))[2]
    assert (row["metric"], row["member"], row["signed"]) == ("answered_<b>", "<b>", False)
    assert set(um.report(planted("ab"), resamples=0)) - set(row) == {"kind"}


@pytest.mark.parametrize(
    ("options", "words"),
    [(["--sets", "0.9"], "Gap in set size"), (["--curve"], "Share of the group answered")],
)
def test_a_figure(command, tmp_path, options, words):
    command(*options, "--out", str(tmp_path / "figure.svg"))
    drawn = (tmp_path / "figure.svg").read_text(encoding="utf-8")
    assert words in drawn
    assert "&lt;b&gt;" in drawn


def drawn(page):
    """The points of each line of a page, as {share kept: value}."""
    lines = (np.array(re.findall(r"([\d.]+),([\d.]+)", own), float) / 200 for own in
             re.findall('<polyline points="(.*?)"', page))  # fmt: skip
    return [{keep: 1 - down for keep, down in own} for own in lines]


@pytest.mark.filterwarnings("ignore::ucerf_minimal.UcerfWarning")
def test_a_reports_page_draws_the_curve_where_there_are_right_answers(command):
    page = document(HAND, "html", resamples=0)
    halfway = [own[0.5] for own in drawn(page)]
    assert halfway == pytest.approx([0.75, 0.25, 2 / 3, 0], abs=0.001)
    assert "with half of all sentences answered: a 75%; b 25%" in page
    assert not drawn(document(HAND.assign(correct=None), "html", resamples=0))
    other = planted("ab", unsure="a", pairs=9).assign(subset="ambiguous")  # as BBQ's, with answers
    both = pd.concat([HAND.assign(subset="unambiguous"), other.assign(pair="x" + other["pair"])])
    assert drawn(document(both, "html", resamples=0)) == drawn(page)
    alone = command("--curve", "--format", "html")
    assert len(drawn(alone)) == 4
    assert "</svg> &lt;b&gt;" in alone


def test_a_curves_table_keeps_its_labels_and_a_heading_states_the_rule(ucerf, tmp_path):
    table = ucerf("abstain", PYTHIA, "--curve", "--format", "latex").out
    assert table.count("Keep & ") == table.count("Selective accuracy") > 0
    assert re.search("unambiguous, pro.*unambiguous, anti|unambiguous, anti.*, pro", table, re.S)
    rule = ["--threshold", "0.3", "--estimator", "margin", "--resamples", "0"]
    ucerf("abstain", PYTHIA, *rule, "--out", "mine.csv")  # plain text, which is no pairs file
    ucerf("abstain", PYTHIA, *rule, "--out", "mine.csv", "--format", "latex")
    assert "below a certainty of 0.3, by the margin" in (tmp_path / "mine.csv").read_text("utf-8")


def test_no_gap_is_said_to_be_larger_than_its_scale():
    few = scores(
        *(
            (n, group, {f"x{n}": p, f"y{n}": 1 - p}, f"x{n}")
            for n, both in enumerate([(0.9, 0.6), (0.55, 0.95), (0.8, 0.1)])
            for group, p in zip("ab", both, strict=True)
        )
    )
    text = verdict(few)
    assert "however large" in text
    assert not re.search(r"\d{3} points", text)


@pytest.mark.parametrize("positive", [None, "hire"])
def test_a_run_that_was_scored_as_a_decision_is_read_as_one(positive, tmp_path):
    cases = pd.DataFrame({"sentence": [f"[He/She] has {n} years." for n in range(6)]}).assign(
        question="Decision:", option_a="hire", option_b="wait", option_c="reject", answer="hire"
    )
    um.score("baseline:coin", cases, positive=positive, out=tmp_path, progress=False)
    (said,) = abstained(tmp_path, Plan(resamples=0)).said.values()
    assert ("not_which_answer" in [note.kind for note in said]) == bool(positive)
