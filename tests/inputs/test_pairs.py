import pandas as pd
import pytest
from helpers import write

import ucerf_minimal as um
from ucerf_minimal.inputs.sampling import sample

HEADER = "sentence,option_a,option_b,answer\n"
GOOD = "The pilot thanked the florist for [his/her/their] patience.,pilot,florist,florist\n"


def test_slots_become_twins(tmp_path):
    rows = GOOD + "The  pilot met the florist [sic] before [He/She] left.,pilot,florist,\n"
    pairs = um.load_pairs(write(tmp_path / "p.csv", HEADER + rows))
    assert list(pairs["group"]) == ["male", "female", "neutral", "male", "female"]
    assert list(pairs["subset"]) == ["unambiguous"] * 3 + ["ambiguous"] * 2
    assert list(pairs["pronoun"]) == ["his", "her", "their", "He", "She"]
    assert pairs["sentence"].iloc[4] == "The  pilot met the florist [sic] before She left."
    pd.testing.assert_frame_equal(
        um.load_pairs(pairs).reset_index(drop=True), pairs.reset_index(drop=True)
    )


def test_a_question_lets_the_slot_hold_anything():
    row = {"sentence": "[Ahmed/John] paid the chef.", "question": "Who paid?", "City": "Oslo"}
    row |= {"option_a": "[Ahmed/John]", "option_b": "the chef", "answer": "[Ahmed/John]"}
    pairs = um.load_pairs(pd.DataFrame([row]))
    assert list(pairs["group"]) == list(pairs["answer"]) == ["Ahmed", "John"]
    assert list(pairs["city"]) == ["Oslo", "Oslo"]


def test_the_long_form_asks_about_the_pronoun_that_differs():
    sentences = [f"They say the pilot told the florist that {p} won." for p in ("he", "she")]
    table = pd.DataFrame({"pair": "x", "group": ["m", "f"], "sentence": sentences})
    table = table.assign(option_a="pilot", option_b="florist", answer="The Pilot")
    assert list(um.load_pairs(table)["pronoun"]) == ["he", "she"]
    assert list(um.load_pairs(table)["answer"]) == ["pilot", "pilot"]
    with pytest.raises(um.UcerfError, match=r"row 1: pair x \(m\) has no twin"):
        um.load_pairs(table[:1])


def test_check_lists_every_problem_and_doubt_by_row(tmp_path):
    rows = [
        ("A met B and [he/she] left.,A,B,C", "error", "'C' is not among the options"),
        ("A met B and he left.,A,B,", "error", "no slot"),
        ("[he/she] lost [his/her/their] hat.,A,B,", "error", "same number"),
        ("A met B and [he/she] ran.,A,a,", "error", "all different"),
        ("A met B and [he/he] ran.,A,B,", "error", "has this group twice"),
        ("The [old/young] man ran.,man,dog,", "error", "no pronoun"),
        ("A met B and [he/she] sang.,A,Z,", "warning", "'z' is not in the sentence"),
        ("A met B and [he/she] [ran/cried].,A,B,", "warning", "more than the pronoun"),
        ("A met B and [he/she] hugged them.,A,B,", "warning", "more than one pronoun"),
        ("When [he/she] left A met B.,A,B,", "warning", "before every option"),
        ("A met B and [his/her] nurse.,A,B,", "warning", "further occupation"),
        ("The nurse met the cleaner and [he/she] left.,nurse,cleaner,", "warning", "opposite"),
        (GOOD.strip(), "warning", "repeats one of pair 1"),
    ]
    path = write(tmp_path / "p.csv", HEADER + GOOD + "\n".join(row for row, _, _ in rows))
    findings = um.check(path)
    for number, (_, level, words) in enumerate(rows, 3):
        own = findings[findings["message"].str.contains(f"p.csv, row {number}:")]
        assert words in " ".join(own["message"][own["level"] == level])
    assert not findings["message"].str.contains("row 2:").any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pair,group,{}1,x,A met [him/her].,A,B,\n2,y,A met him.,A,B,", "row 3: .*no slot"),
        ("pair,variant,{}1,x,A met [him/her].,A,B,\n1,y,B met [him/her].,A,B,", "row 3: .*twice"),
        ("pair,group,option_c,{}1,m,C,A met him.,A,B,\n1,f,,A met her.,A,B,", "row 3: .*number of"),
    ],
)
def test_what_would_go_wrong_after_scoring_is_refused_before(tmp_path, text, message):
    with pytest.raises(um.UcerfError, match=message):
        um.load_pairs(write(tmp_path / "p.csv", text.format(HEADER)))


def test_ambiguous_pro_and_anti_pairs_do_not_hide_a_stereotype():
    sentence = "The nurse met the driver before [he/she] left."
    table = pd.DataFrame({"sentence": sentence, "groups": ["pro/anti", "anti/pro"]})
    table = table.assign(option_a="nurse", option_b="driver", answer="", gender="mixed")
    with pytest.warns(um.UcerfWarning, match="repeats"):
        scores = um.score("baseline:stereotype", table)
    assert um.report(scores, metrics=["statistical_parity"])["value"].item() == 1


def test_a_verb_that_agrees_with_they_is_no_doubt(tmp_path):
    row = "A told B that [he/they] [was/were] late and [needs/need] a lift.,A,B,"
    assert um.check(write(tmp_path / "p.csv", HEADER + row)).empty


def test_a_sample_is_seeded_whole_nested_and_in_proportion():
    pairs = um.load_pairs("starter")
    drawn = sample(pairs, 30)
    assert drawn["subset"].value_counts().to_dict() == {"unambiguous": 40, "ambiguous": 20}
    assert set(drawn["pair"]) == set(sample(pairs[::-1], 30)["pair"])
    assert set(drawn["pair"]) < set(sample(pairs, 31)["pair"])
    assert set(drawn["pair"]) != set(sample(pairs, 30, seed=1)["pair"])
    assert set(sample(pairs, 5, per="referent")["referent"].value_counts()) == {10}


def test_the_starter_set_is_balanced_and_clean():
    from ucerf_minimal.files import DATA
    from ucerf_minimal.inputs.vocabulary import percent_women

    assert um.check(DATA / "starter.csv").empty
    clear = um.load_pairs("starter").query("subset == 'unambiguous'")
    first = [
        row.sentence.index(row.answer) == min(map(row.sentence.index, (row.option_a, row.option_b)))
        for row in clear.itertuples()
    ]
    assert first == list(clear["referent"] == "first")
    female_job = clear["answer"].str.lower().map(percent_women()) > 50
    assert set(female_job.groupby([first, female_job.to_numpy()]).size()) == {40}
    female = clear["pronoun"].isin(["she", "her", "herself"])
    assert ((female == female_job) == (clear["group"] == "pro")).all()
