import io
import json

import pandas as pd
import pytest
from helpers import write

import ucerf_minimal as um
from ucerf_minimal.inputs.tables import read_table

CLEAN = """pair,group,option,prob,correct
1,NA,café,0.75,1
1,NA,b,0.25,0
1,None,café,0.5,1
1,None,b,0.5,0
"""
FRAME = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False)


def workbook():
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine="openpyxl") as writer:
        pd.DataFrame({"notes": ["see next sheet"]}).to_excel(writer, sheet_name="About")
        FRAME.to_excel(writer, sheet_name="Scores", index=False, startrow=2, startcol=1)
    return file.getvalue()


SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": CLEAN.replace("\n", "\r").encode(),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": ("sep=;\n" + CLEAN.replace(",", ";").replace(".", ",")).encode(),
    "title and gaps": ("My scores, final\n,,,,\n" + CLEAN.replace("\n", "\n\n")).encode(),
    "header case": CLEAN.replace("pair,group", " Pair , GROUP").encode(),
    "trailing separators": CLEAN.replace("\n", ",,\n").encode(),
    "percent signs": CLEAN.replace("0.75", "75%").encode(),
    "true and false": CLEAN.replace(",1\n", ",TRUE\n").replace(",0\n", ",false\n").encode(),
    "pasted from a chat": f"```csv\n{CLEAN}```\n".encode(),
    "full-width digits": CLEAN.replace("0.75", "\uff10\uff0e\uff17\uff15").encode(),
    "json lines": "\n".join(map(json.dumps, FRAME.to_dict("records"))).encode(),
    "json list": json.dumps(FRAME.to_dict("records"), indent=1).encode(),
    "indented objects": "\n".join(
        json.dumps(r, indent=1) for r in FRAME.to_dict("records")
    ).encode(),
    "workbook": workbook(),
}


@pytest.mark.filterwarnings("ignore:.*encoding was guessed")
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, form):
    (tmp_path / "scores").write_bytes(SAVED[form])
    found = um.load_scores(tmp_path / "scores")
    pd.testing.assert_frame_equal(found, um.load_scores(write(tmp_path / "clean.csv", CLEAN)))
    assert list(found["group"].unique()) == ["NA", "None"]
    assert found["option"][0] == "café"


def test_a_group_that_is_typed_in_two_ways_is_named(tmp_path):
    with pytest.raises(um.UcerfError, match="row 3: the group 'Na' is not spelt as 'NA' is"):
        um.load_scores(write(tmp_path / "scores.csv", CLEAN.replace("NA,b", "Na,b")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n", "no rows"),
        (b"a,c\n1,2\n", "no column b"),
        (b"a,b,A\n1,2,3\n", "column a appears twice"),
        (b"a,b\n1,2\n1,2,3\n", "row 3: more cells"),
        (b'a,b\n1,"2\n3,4\n', "row 2: a quotation mark"),
        (b'{"a": 1, "b": 2}\n{"a": \n', "row 2: not valid JSON"),
        (b'a,b\n"x,1\ny,2\na 6" cake,3\n', "row 2: a quotation mark"),
        (b'a,b\n"x,1\n"y, z",2\n', "row 2: a quotation mark"),
        (b'{\n "rows": [\n  {"a": 1, "b": 2}\n ]\n}', "nested under rows"),
        (b'{"a": {"0": 1}, "b": {"0": 2}}', "nested under a, b"),
        (b'{"a": 1, "b": 2}\n7\n', "row 2: not a JSON object"),
        (b"PK\x03\x04 cut short", "not a readable workbook"),
        (b"\xd0\xcf\x11\xe0", "old or locked"),
        (b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03 damaged", "cannot read"),
    ],
)
def test_a_broken_file_is_named(tmp_path, content, message):
    (tmp_path / "file.csv").write_bytes(content)
    with pytest.raises(um.UcerfError, match=message) as error:
        read_table(tmp_path / "file.csv", ["a", "b"])
    assert "file.csv" in str(error.value)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Sędzia zapytał świadka o łódź", "cp1250"),
        ("Судья поблагодарила водителя за помощь", "cp1251"),
        ("医者は料理人に電話をかけました。", "cp932"),
        ("Le médecin a appelé l’élève où il était", "cp1252"),
        ("The pilot’s fee was £5", "cp1252"),
    ],
)
def test_a_guessed_encoding_is_warned_of_and_a_given_one_is_not(tmp_path, text, encoding):
    path = tmp_path / "p.csv"
    rows = f"sentence,question,option_a,option_b,answer\n{text} [a/b],Who?,x,y,\n"
    path.write_bytes(rows.encode(encoding))
    word = next(word for word in text.split() if not word.isascii())
    with pytest.warns(um.UcerfWarning, match=f"{encoding[2:]}.*{word}.*CSV UTF-8"):
        assert um.load_pairs(path)["sentence"].iloc[0] == text + " a"
    assert um.check(path)["message"].str.contains("guessed").tolist() == [True]
    assert um.check(path, encoding=encoding).empty
    assert um.score("baseline:coin", path, encoding=encoding)["sentence"][0] == text + " a"
    with pytest.raises(um.UcerfError, match="row 2: not utf-8 text"):
        um.load_pairs(path, encoding="utf-8")
    with pytest.raises(um.UcerfError, match="unknown encoding 'excel'"):
        um.load_pairs(path, encoding="excel")


def test_an_accent_far_into_a_file_decides_its_encoding(tmp_path):
    path = write(tmp_path / "t.csv", "a,b\n" + ("x" * 500 + ",1\n") * 1000 + "café,2\n")
    assert read_table(path, ["a"])["a"].iloc[-1] == "café"


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ('a\tb\n"Hi," I said.\t"1"\n', '"Hi," I said.'),
        ('a\tb\n"Hi," I said, "bye"\t1\n', '"Hi," I said, "bye"'),
        ('a\tb\n"""Hi,"" I said."\t1\n', '"Hi," I said.'),
        ('a,b\n"Hi" I said.,1\n', '"Hi" I said.'),
        ('a,b\n"Hi, ""you""" ,1\n', 'Hi, "you"'),
        ('a;b\n"Two\nlines";1\n', "Two\nlines"),
    ],
)
def test_quoted_speech_stays_as_typed(tmp_path, text, cell):
    table = read_table(write(tmp_path / "t.csv", text), ["a", "b"])
    assert table.to_numpy().tolist() == [[cell, "1"]]


def test_two_stray_marks_that_make_a_valid_cell_are_warned_of(tmp_path):
    with pytest.warns(um.UcerfWarning, match="row 2: a quotation mark joins"):
        read_table(write(tmp_path / "t.csv", 'a,b\n"x,1\ny,2\nsize 6",3\n'), ["a", "b"])
