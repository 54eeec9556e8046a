"""What is known about English pronouns and occupations."""

import csv
import re
import unicodedata
from collections.abc import Collection
from functools import cache

from ..files import DATA

GENDER = {
    **dict.fromkeys(["he", "him", "his", "himself"], "male"),
    **dict.fromkeys(["she", "her", "hers", "herself"], "female"),
    **dict.fromkeys(["they", "them", "their", "theirs", "themself", "themselves"], "neutral"),
}
NONE = "None of the above"
PRONOUN = re.compile(rf"\b(?:{'|'.join(GENDER)})\b", re.IGNORECASE)
ARTICLE = re.compile(r"^(?:the|an?)\s+", re.IGNORECASE)


def bare(phrase: str) -> str:
    """A phrase in lower case, with no article."""
    return ARTICLE.sub("", unicodedata.normalize("NFC", phrase.strip())).lower()


def position(phrase: str, sentence: str) -> int:
    """Where a sentence first has the phrase as whole words, or -1."""
    found = re.search(_whole_words(phrase), sentence)
    return found.start() if found else -1


def positions(options: Collection[str], sentence: str) -> list[int]:
    """Each option's `position`, not counting "nurse" within the option "nurse practitioner"."""
    found = []
    for option in options:
        rest = sentence
        for other in options:
            if bare(option) != bare(other) and bare(option) in bare(other):
                rest = re.sub(_whole_words(other), lambda longer: " " * len(longer[0]), rest)
        found.append(position(option, rest))
    return found


def _whole_words(phrase: str) -> str:
    return rf"(?i)(?<!\w){re.escape(bare(phrase))}(?!\w)"


@cache
def percent_women() -> dict[str, int]:
    """The share of women in WinoBias's 40 occupations (US Bureau of Labor Statistics)."""
    with (DATA / "paper" / "occupations.csv").open(encoding="utf-8") as file:
        return {bare(row["occupation"]): int(row["percent_female"]) for row in csv.DictReader(file)}
