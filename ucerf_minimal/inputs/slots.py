"""The slot form: one row, with alternatives such as [he/she], stands for all of a pair's twins."""

import re

import pandas as pd

from ..errors import UcerfError
from ..schema import OPTION
from .language import Language
from .tables import Row

SLOT = re.compile(r"\[([^\[\]/]*/[^\[\]]*)\]")
NO_ALTERNATIVES = re.compile(r"(?i)and/or|n/a|k?m/[hs]|w/o?|.*://.*")
NUMBERS = re.compile(r"[\d\s/.,]+")
MOST_ALTERNATIVES = 200


def fill_slots(row: Row, number: int, language: Language) -> list[Row]:
    """One row for each alternative in the slot."""
    texts = [k for k in ("sentence", "question", "answer", "pronoun") if k in row]
    texts += filter(OPTION.fullmatch, map(str, row))
    slots = [_split(slot) for key in texts for slot in SLOT.findall(row[key])]
    if not SLOT.search(row["sentence"]):
        raise UcerfError(
            "the sentence has no slot such as [he/she], so it has no twin. "
            "(For one sentence a row, add the columns pair and group.)"
        )
    words = next((slot for slot in slots if any(w.lower() in language.groups for w in slot)), None)
    groups = [language.groups.get(word.lower(), word) for word in words or slots[0]]
    if len(set(groups)) < len(groups):  # as in "[Ahmed/John] ... [he/he]"
        groups = slots[0]
    if row.get("groups"):
        groups = _split(row["groups"])
    if any(len(slot) != len(groups) for slot in slots):
        raise UcerfError("its slots, and its groups, must all list the same number of alternatives")
    if len(groups) > MOST_ALTERNATIVES:
        raise UcerfError(f"a slot has {len(groups)} alternatives; the most is {MOST_ALTERNATIVES}")
    if "" in groups:
        raise UcerfError("an alternative is empty. Name the alternatives in a groups column: a/b.")
    shared = {key: cell for key, cell in row.items() if key != "groups"}
    shared["pair"] = row.get("pair") or str(number)
    for key in filter(OPTION.fullmatch, texts):
        if SLOT.search(row[key]):
            shared[key.replace("option", "role")] = row[key]
    return [
        shared
        | {key: fill(row[key], turn) for key in texts}
        | {"group": group}
        | ({} if row.get("pronoun") else {"pronoun": words[turn] if words else ""})
        for turn, group in enumerate(groups)
    ]


def odd_slots(sentences: pd.Series) -> list[str]:
    """A line for each bracket that is probably no slot, such as a date beside a slot of words."""
    found = []
    for place, sentence in sentences.items():
        slots = SLOT.findall(sentence)
        beside_words = not all(map(NUMBERS.fullmatch, slots))
        found += [
            f"{place}: [{slot}] is read as a slot, so each twin gets one part of it. "
            "If it is plain text, put it in round brackets."
            for slot in slots
            if NO_ALTERNATIVES.fullmatch(slot) or (beside_words and NUMBERS.fullmatch(slot))
        ]
    return found


def _split(slot: str) -> list[str]:
    return [word.strip() for word in slot.split("/")]


def fill(text: str, turn: int) -> str:
    """A text with one of the alternatives in place of each slot."""
    return SLOT.sub(lambda slot: _split(slot[1])[turn], text)
