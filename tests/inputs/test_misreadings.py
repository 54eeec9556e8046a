"""Files that would be read otherwise than they were meant, were nothing said."""

import os
import threading

import openpyxl
import pandas as pd
import pytest
from helpers import scores, write

import ucerf_minimal as um
from ucerf_minimal.files import write_atomically

HEADER = ["sentence", "question", "option_a", "option_b", "answer"]
ROW = ["The [old/young] one has 1.", "Hire?", "Yes", "No", "No"]


def said(*sentences, **columns):
    table = pd.DataFrame([ROW] * len(sentences), columns=HEADER)
    return " ".join(um.check(table.assign(sentence=sentences, **columns))["message"])


@pytest.mark.parametrize(
    ("sentences", "columns", "words"),
    [
        (ROW[:1], {"question": "Hire? [Yes/No]"}, "[Yes/No] is read as a slot"),
        (["Say [yes/no]. One is [old/young]."], {}, "[yes/no] is read as a slot"),
        (["A [old/young] 1.", "A [old/young] 2."], {"pair": 1, "group": ["x", "y"]}, "plain text"),
        (["[Old/Young], [he/she].", "[Old/Young], [she/he]!"], {}, "'old' falls now in one"),
        (["One is [young/old]."], {"groups": "old/young"}, "in another order"),
        (["[Ann/Al] has 1.", "[Bea/Bo] has 2."], {}, "groups differ from pair to pair"),
        (ROW[:1], {"OptionC": "Maybe"}, "optionc is no option"),
    ],
)
def test_a_likely_slip_is_named(sentences, columns, words):
    assert words in said(*sentences, **columns)


def test_sound_slots_draw_no_word():
    assert not said("[An/A] [old/young] man.", "[A/An] [young/old] woman.", answer="no.")
    assert not said("[Al/Ann] says [he/she] won.", "[Ann/Al] says [she/he] lost.")
    assert not said("It was [Yes/No], and not [No/Yes].")
    table = pd.DataFrame([["[An/A] [old/young] man.", *ROW[1:]]], columns=HEADER)
    assert list(um.load_pairs(table)["group"]) == ["old", "young"]


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    draft, sheet = book.active, book.create_sheet()
    for row in (HEADER, ["A [hidden/secret] draft.", *ROW[1:]]):
        draft.append(row)
    for row in (HEADER, ROW, ["The [old/young] one has 2.", *ROW[1:]]):
        sheet.append(row)
    sheet.merge_cells("E2:E3")
    draft.sheet_state, book.active = "hidden", 1
    book.save(path := tmp_path / "pairs.xlsx")
    assert list(um.load_pairs(path)["answer"]) == ["No"] * 4
    sheet["C2"], sheet["C2"].number_format, sheet["F3"] = 0.05, "0%", "=C3"
    book.save(path)
    found = " ".join(um.check(path)["message"])
    assert "row 2: an option is read as 0.05" in found
    assert "the formula in F3 was never computed" in found


def test_utf_8_is_not_garbled_by_an_encoding_that_no_longer_applies(tmp_path):
    path = write(tmp_path / "p.csv", ",".join(HEADER) + "\n[Mąż/Żona] śpi.,Kto?,a,b,\n")
    with pytest.warns(um.UcerfWarning, match="is in UTF-8"):
        assert um.load_pairs(path, encoding="cp1250")["sentence"].iloc[0] == "Mąż śpi."


def test_an_accent_far_into_a_western_file_is_read(tmp_path):
    rows = [f"{'Word ' * 99}[a/b] {n}.,Who?,x,y," for n in range(500)] + ["It’s [a/b].,Who?,x,y,"]
    (tmp_path / "p.csv").write_bytes("\n".join([",".join(HEADER), *rows]).encode("cp1252"))
    with pytest.warns(um.UcerfWarning, match="guessed"):
        assert um.load_pairs(tmp_path / "p.csv")["sentence"].iloc[-1] == "It’s b."


@pytest.mark.parametrize(("filler", "words"), [(-100, "stand-in"), (0, "more than 1 in pair 1")])
def test_a_filled_blank_is_warned_of(filler, words):
    table = scores(*((1, group, {"x": 0.5, "y": 0.5}, "x") for group in "ab"))
    with pytest.warns(um.UcerfWarning, match=words):
        um.report(table.assign(logprob=[filler, -1, -1, -2]), resamples=0)


def test_rs_blank_is_no_answer():
    table = scores(*((1, group, {"x": 0.5, "y": 0.5}, None) for group in "ab"))
    assert set(um.load_scores(table.assign(correct="NA"))["subset"]) == {"ambiguous"}


@pytest.mark.parametrize("content", [b"", b"\0" * 99, b"\x1f\x8b\x08"])
def test_damaged_scores_come_with_their_remedy(tmp_path, content):
    um.score("baseline:coin", "starter", limit=2, out=tmp_path)
    (tmp_path / "scores.csv.gz").write_bytes(content)
    with pytest.raises(um.UcerfError, match=r"is damaged.*Delete its scores\.csv\.gz"):
        um.load_scores(tmp_path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_an_output_goes_through_a_link_or_into_a_pipe(tmp_path):
    (tmp_path / "link").symlink_to(write(tmp_path / "target", "old"))
    write_atomically(tmp_path / "link", b"new")
    assert (tmp_path / "target").read_bytes() == b"new"
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=write_atomically, args=(pipe, b"piped"), daemon=True).start()
    assert (pipe.read_bytes(), pipe.is_fifo()) == (b"piped", True)
