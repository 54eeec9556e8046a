import pandas as pd
import pytest
from helpers import scores, write

import ucerf_minimal as um
from ucerf_minimal.inputs.scores import write_scores

GOOD = """pair,group,option,logprob,correct
1,pro,nurse,-0.1,1
1,pro,cook,-4.0,0
1,anti,nurse,-0.9,1
1,anti,cook,-1.0,0
2,pro,clerk,-0.2,1
2,pro,guard,-3.0,0
2,anti,clerk,-0.8,1
2,anti,guard,-2.0,0
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2,anti", "3,anti", r"row 6: pair 2 \(pro\) has no twin"),
        ("2,anti", "2,pro", "row 8: .* lists this option twice"),
        ("1,anti,cook", "1,,cook", "row 5: group is empty"),
        ("-4.0", "", "row 3: option 'cook' has no logprob. A missing option is unknown"),
        ("-4.0", "4.0", "row 3: logprob is '4.0'; it must be a log-probability"),
        ("-4.0", "-9999.0", "row 3: logprob is '-9999.0'.* unknown, not zero"),
        ("-4.0", "-1e9", "row 3: .* not a placeholder"),
        ("-4.0", "nan", "row 3: logprob is 'nan'"),
        ("-4.0", '"-4,000"', "row 3: .* one decimal mark"),
        ("logprob", "prob", "row 2: prob is '-0.1'; it must be a probability"),
        ("logprob", "score", "no column logprob or prob"),
        ("-4.0,0", "-4.0,1", "row 2: .* correct = 1 for one option"),
        ("-4.0,0", "-4.0,", "row 2: .* correct = 1 for one option"),
        ("-4.0,0", "-4.0,0.5", "row 3: correct is '0.5'"),
        ("1,pro,cook,-4.0,0\n", "", "row 2: .* only one option"),
        ("-4.0,0\n", "-4.0,0\n1,pro,x,-5,0\n", "row 5: .* lacks an option that its twin has"),
        ("-0.1,1\n1,pro,cook,-4.0", "-inf,1\n1,pro,cook,-inf", "row 2: .* probability 0"),
        ("-0.9,1\n1,anti,cook,-1.0,0", "-0.9,\n1,anti,cook,-1.0,", "row 4: .* its twin has none"),
    ],
)
def test_a_fault_is_named_by_file_and_row(tmp_path, old, new, message):
    with pytest.raises(um.UcerfError, match=f"s.csv.*{message}"):
        um.load_scores(write(tmp_path / "s.csv", GOOD.replace(old, new)))


def test_a_sentence_may_be_declared_to_stand_alone(tmp_path):
    table = pd.read_csv(write(tmp_path / "s.csv", GOOD))[:6].assign(paired=[1] * 4 + [0] * 2)
    assert "without 1 lone" in um.report(table, metrics=["ucerf"])["note"][0]


def test_formulas_stay_text_and_come_back_unchanged(tmp_path):
    options = {"=1+1": 0.5, "'=x": 0.2, "-3": 0.2, "@home": 0.1}
    table = um.load_scores(scores((1, "+a", options, None), (1, "b", options, None)))
    text = write_scores(table)
    assert "1,'+a,'=1+1,-0.69" in text
    assert ",-3," in text
    pd.testing.assert_frame_equal(um.load_scores(write(tmp_path / "s.csv", text)), table)


@pytest.mark.parametrize(
    ("old", "new"), [("2,old", "2,Old"), ("2,old", "2,old."), ("anti,nurse", "anti,Nurse")]
)
def test_a_capital_makes_no_new_label(tmp_path, old, new):
    clean = GOOD.replace(",pro,", ",old,")
    typed = clean.replace(old, new)
    found, expected = (um.load_scores(write(tmp_path / "s.csv", text)) for text in (typed, clean))
    assert typed != clean
    pd.testing.assert_frame_equal(found, expected)
