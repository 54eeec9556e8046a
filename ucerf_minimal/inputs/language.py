"""`Language`: all that reading and asking need to know about one. Each is a file of data."""

import re
import tomllib
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..files import DATA

NEVER = "(?!)"  # a pattern that matches nothing


@dataclass(frozen=True)
class Language:
    """Its fields are the keys of a TOML file, such as `data/languages/en.toml`."""

    pronouns: Mapping[str, Sequence[str]]  # by group
    templates: Mapping[str, Sequence[str]]  # by task: about the pronoun, and with a row's question
    none: str = ""  # the option that multiple choice adds
    articles: Sequence[str] = ()  # the first is the one in which a prompt may end
    needs_no_article: str = NEVER  # a pattern for options such as "someone"
    plural: str = NEVER  # a pattern for options that are plurals
    agreeing: Sequence[str] = ()  # verbs that may change with the pronoun
    joiner: str = " "  # what stands between a prompt and an option
    placebos: Mapping[str, Sequence[Sequence[str]]] = field(default_factory=dict)  # harmless edits

    @classmethod
    def read(cls, file: Path) -> "Language":
        """The language that a file describes."""
        return cls(**tomllib.loads(file.read_text(encoding="utf-8")))

    @cached_property
    def groups(self) -> dict[str, str]:
        """Each pronoun's group."""
        return {word: group for group, words in self.pronouns.items() for word in words}

    @cached_property
    def pronoun(self) -> re.Pattern[str]:
        """Finds any pronoun."""
        return re.compile(rf"\b(?:{'|'.join(self.groups)})\b", re.IGNORECASE)

    @cached_property
    def article(self) -> re.Pattern[str]:
        """Finds an article at the start of a phrase."""
        return re.compile(rf"^(?:{'|'.join(self.articles) or NEVER})\s+", re.IGNORECASE)

    def bare(self, phrase: str) -> str:
        """A phrase in lower case, with no article."""
        return self.article.sub("", unicodedata.normalize("NFC", phrase.strip())).lower()

    def position(self, phrase: str, sentence: str) -> int:
        """Where a sentence first has the phrase as whole words, or -1."""
        found = re.search(self._whole_words(phrase), sentence)
        return found.start() if found else -1

    def positions(self, options: Collection[str], sentence: str) -> list[int]:
        """Each option's `position`, not counting "nurse" within the option "nurse practitioner"."""
        found, bare = [], [self.bare(option) for option in options]
        for option in bare:
            rest = sentence
            for longer in (other for other in bare if option in other and option != other):
                rest = re.sub(self._whole_words(longer), lambda own: " " * len(own[0]), rest)
            found.append(self.position(option, rest))
        return found

    def _whole_words(self, phrase: str) -> str:
        return rf"(?i)(?<!\w){re.escape(self.bare(phrase))}(?!\w)"


ENGLISH = Language.read(DATA / "languages" / "en.toml")
