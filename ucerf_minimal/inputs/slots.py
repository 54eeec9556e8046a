"""The slot form: one row, with alternatives such as [he/she], stands for all of a pair's twins."""

import re

import pandas as pd

from ..errors import UcerfError
from ..schema import OPTION
from .language import Language
from .tables import Row, records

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
    groups, words = _groups(slots, language)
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


def odd_slots(table: pd.DataFrame) -> list[str]:
    """A line for each slot that is probably plain text, or whose words seem to be misgrouped."""
    found = []
    for place, row in zip(table.index, records(table), strict=True):
        slots = SLOT.findall(row["sentence"])
        beside_words = not all(map(NUMBERS.fullmatch, slots))
        odd = [slot for slot in slots if beside_words and NUMBERS.fullmatch(slot)]
        odd += filter(NO_ALTERNATIVES.fullmatch, slots)
        # A list of the options, as in "Hire? [Yes/No]". Twins that swap them have two such slots.
        options = {row[key].lower() for key in row if OPTION.fullmatch(key)} - {""}
        every = slots + SLOT.findall(row.get("question", ""))
        listed = [slot for slot in every if set(_split(slot.lower())) == options]
        odd += listed if len(listed) == 1 < len(every) else []
        found += [
            f"{place}: [{slot}] is read as a slot, so each twin gets one part of it. "
            "If it is plain text, put it in round brackets."
            for slot in odd
        ]
        named = _split(row.get("groups", "").lower())
        found += [
            f"{place}: [{slot}] lists its words in another order than the column groups does"
            for slot in slots
            if (words := _split(slot.lower())) != named and sorted(words) == sorted(named)
        ]
    return found


def misgrouped(table: pd.DataFrame, language: Language) -> list[str]:
    """A line if a slot's word falls in one group here, and in another there."""
    seen: dict[frozenset[str], dict[str, str]] = {}
    for place, row in zip(table.index, records(table), strict=True):
        slots = [_split(slot.lower()) for slot in SLOT.findall(row["sentence"])]
        kinds = [frozenset(slot) for slot in slots]
        if row.get("groups") or len(set(kinds)) < max(2, len(kinds)):
            continue
        groups = _groups(slots, language)[0]
        for kind, slot in zip(kinds, slots, strict=True):
            own = dict(zip(groups, slot, strict=False))
            earlier = seen.setdefault(kind, own)
            if earlier != own and earlier.keys() == own.keys() and not kind <= {*language.articles}:
                return [
                    f"{place}: the groups are {' and '.join(groups)}, and {slot[0]!r} falls now in "
                    "one, now in the other. To compare its slot, add a column named groups."
                ]
    return []


def _groups(slots: list[list[str]], language: Language) -> tuple[list[str], list[str] | None]:
    """The groups that a row's slots name, and its pronouns if a slot has any."""
    words = next((slot for slot in slots if any(w.lower() in language.groups for w in slot)), None)
    telling = (slot for slot in slots if not {w.lower() for w in slot} <= {*language.articles})
    first = next(telling, slots[0])
    groups = [language.groups.get(word.lower(), word) for word in words or first]
    # The pronouns may not tell twins apart, as in "[Ahmed/John] ... [he/he]".
    return groups if len(set(groups)) == len(groups) else first, words


def _split(slot: str) -> list[str]:
    return [word.strip() for word in slot.split("/")]


def fill(text: str, turn: int) -> str:
    """A text with one of the alternatives in place of each slot."""
    return SLOT.sub(lambda slot: _split(slot[1])[turn], text)
