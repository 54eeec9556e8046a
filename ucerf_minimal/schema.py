"""The columns of the pairs and scores tables, and what becomes of a user's column of the same name.

The pairs table has one row a sentence, and the scores table one row an option. Any further column
is the user's, and is carried from the one to the other. Where its name is one of ours, it gets
`data_` before it: it never acts as ours, and never vanishes.
"""

import re
from collections.abc import Collection, Iterable

import pandas as pd

SUBSETS = ("unambiguous", "ambiguous")
UNKNOWN = "unknown"  # the name under which "cannot be determined" is stored, however it is worded

OPTION = re.compile(r"option_[a-z]")
ROLE = re.compile(r"role_[a-z]")  # the name under which an option that twins word apart is stored
ASKED_WITH = re.compile(rf"{OPTION.pattern}|{ROLE.pattern}|answer|pronoun|choices")  # not in scores
ADDED_BY_TASKS = ("variant", "choices")  # so a pairs table has neither

SCORES = ("pair", "group", "option", "logprob", "correct", "subset")  # every scores table's first
ADDED_BY_SCORING = ("option", "logprob", "prob", "correct", "variant", "letter", "reasoning")

PREFIX = "data_"


def new_names(columns: Collection[str], ours: Iterable[str]) -> dict[str, str]:
    """How to rename a user's columns so that none has one of `ours` as its name.

    A column that has the new name already moves up in the same way.

    >>> new_names(["correct", "data_correct", "city"], ours=["correct", "option"])
    {'correct': 'data_correct', 'data_correct': 'data_data_correct'}
    """
    renamed = {}
    for name in ours:
        while name in columns:
            renamed[name] = PREFIX + name
            name = PREFIX + name
    return renamed


def set_aside(table: pd.DataFrame, ours: Iterable[str]) -> pd.DataFrame:
    """A user's table, with room made for the columns `ours`."""
    return table.rename(columns=new_names(list(table.columns), ours))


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
