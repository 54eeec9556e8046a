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
    "workbook": workbook(),
}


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
