"""The columns of the pairs and scores tables, and what becomes of a user's column of the same name.

The pairs table has one row a sentence, and the scores table one row an option. Any further column
is the user's, and is carried from the one to the other. Where its name is one of ours, it gets
`data_` before it: it never acts as ours, and never vanishes.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, TypedDict, TypeVar

import pandas as pd

SUBSETS = ("unambiguous", "ambiguous")
UNKNOWN = "unknown"  # the name under which "cannot be determined" is stored, however it is worded
NONE = "None of the above"  # the option that multiple choice adds
PLACEBO = "placebo:"  # in a variant, before the name of the harmless edit that it scores

OPTION = re.compile(r"option_[a-z]")
ROLE = re.compile(r"role_[a-z]")  # the name under which an option that twins word apart is stored
ROLES = ({"target", "other", UNKNOWN}, {"person_1", "person_2", UNKNOWN})  # of people asked about
ASKED_WITH = re.compile(rf"{OPTION.pattern}|{ROLE.pattern}|answer|pronoun|choices")  # not in scores
ADDED_BY_TASKS = ("variant", "choices")  # so a pairs table has neither

SCORES = ("pair", "group", "option", "logprob", "correct", "subset")  # every scores table's first
ADDED_BY_SCORING = ("option", "logprob", "prob", "correct", "variant", "letter", "reasoning")
# A server's grade; the ends of an option's probability; a sentence's replies, and those refused.
SERVED = ("server_grade", "server_least", "server_most", "server_replies", "server_refusals")
GRADE, LEAST, MOST, REPLIES, REFUSALS = SERVED

# Columns that a table of sentences gains for a report: its kind of study, and, where the groups are
# not pro and anti themselves, which of the two each sentence is.
KIND, FIT = "_kind", "stereotype_fit"
EDITED = "_edited"  # what each placebo made of a sentence
PERSON = "person"  # whose name a twin has. An edit of this name puts in another of the same group

PREFIX = "data_"
Named = TypeVar("Named", pd.DataFrame, dict[Any, str])


def column_name(header: object) -> str:
    """The name that a header stands for: "Option A" is `option_a`."""
    return re.sub(r"[\s_-]+", "_", str(header).strip().lower())


def set_aside(table: Named, ours: Iterable[str]) -> Named:
    """A user's table or row, with room made for the columns `ours`.

    A column that has the new name already moves up in the same way.

    >>> set_aside({"correct": 1, "data_correct": 2, "city": 3}, ours=["correct", "option"])
    {'data_correct': 1, 'data_data_correct': 2, 'city': 3}
    """
    renamed = {}
    for name in ours:
        while name in table:
            renamed[name] = PREFIX + name
            name = PREFIX + name
    if isinstance(table, dict):
        return {renamed.get(name, name): cell for name, cell in table.items()}
    return table.rename(columns=renamed)


def users_column(name: str, columns: Collection[str]) -> str:
    """Where the column that a user calls `name` is now."""
    return PREFIX + name if PREFIX + name in columns else name


def fill_ids(stated: pd.Series, defaults: pd.Series) -> pd.Series:
    """Ids in which each blank takes its default, marked if need be so that it joins no stated id.

    >>> fill_ids(pd.Series(["2", "", ""]), pd.Series(["1", "2", "3"])).tolist()
    ['2', '2*', '3*']
    """
    blank = stated == ""
    while defaults[blank].isin(stated[~blank]).any():
        defaults = defaults + "*"
    return stated.mask(blank, defaults)


def shuffle_key(*parts: object) -> bytes:
    """A sort key that puts ids in the same seeded order on every machine and library version."""
    return hashlib.sha256("\0".join(map(str, parts)).encode()).digest()


class Note:
    """Something to tell the reader, as a `kind` and its `values`. Only `documents/` words it.

    >>> Note("few_clusters", clusters=5).values
    {'clusters': 5}
    """

    def __init__(self, kind: str, **values: Any) -> None:
        self.kind, self.values = kind, values

    def __repr__(self) -> str:
        return f"Note({self.kind!r}, **{self.values})"


class Manifest(TypedDict):
    """How a run was made. `identity` is all that could change a score."""

    format_version: int
    model: str
    data: str
    pairs: int
    same_twins: NotRequired[int]  # how many of `pairs` are twins set apart for having one text
    pairs_in_data: int
    sample: dict[str, Any] | None  # the limit, column and seed by which the pairs were drawn
    device: str
    quantised: NotRequired[str | None]
    versions: dict[str, str]
    identity: dict[str, Any]
    method: NotRequired[str]
    positive: NotRequired[str]  # the outcome that people want, if it was named
    kind: NotRequired[str]  # of study, if it was named
    command: NotRequired[str]  # a digest, by which a served run is found before any probe
    begun: NotRequired[str]  # the date and time of a served run's start
    doubts: NotRequired[dict[str, str]]  # warnings from scoring that each report repeats, by kind


@dataclass(frozen=True)
class Run:
    """One model's scores on one data set and task. A bare scores file has no `manifest`.

    `stereotypes` is what the data set knows of its options: the percentage of women in each.
    `placebos` has the scores of harmless edits of the sentences, if any were made.
    """

    name: str
    scores: pd.DataFrame
    manifest: Manifest | None = None
    stereotypes: Mapping[str, float] = field(default_factory=dict)
    placebos: pd.DataFrame | None = None
    data_title: str = ""  # what a paper calls its data set

    def stated(self, name: Literal["positive", "kind"]) -> str | None:
        """The wanted outcome or the kind of study, if it was named when the run was scored."""
        return self.manifest.get(name) if self.manifest else None
