"""The rules on subsets and twins that pairs files and scores files share."""

import pandas as pd

from ..schema import SUBSETS as SUBSETS
from .cell_values import flags, labels, one_spelling, require


def group_labels(groups: pd.Series) -> pd.Series:
    """Groups as `labels`, unless that would make one of two, such as 4.0 and 4."""
    named = labels(groups)
    return named if named.nunique() == groups.nunique() else groups


def spelt_alike(table: pd.DataFrame) -> pd.DataFrame:
    """A table in which a capital letter makes no new group, cluster or gender."""
    groups = one_spelling(table["group"], [table["pair"]])
    known = {name: name.lower() for name in groups.unique() if name.lower() in ("pro", "anti")}
    others = {key: one_spelling(table[key]) for key in ("cluster", "gender") if key in table}
    return table.assign(group=groups.replace(known), **others)


def subsets(table: pd.DataFrame, has_answer: pd.Series) -> pd.Series:
    """Each row's subset: the one stated, else the one that having an answer implies."""
    implied = has_answer.map({True: "unambiguous", False: "ambiguous"})
    if "subset" not in table:
        return implied
    stated = table["subset"].str.lower()
    require(table["subset"], stated.isin(["", *SUBSETS]), " or ".join(SUBSETS))
    return stated.where(stated != "", implied)


def expects_twin(table: pd.DataFrame) -> pd.Series:
    """False for the rows that a `paired` column declares to stand alone."""
    if "paired" not in table:
        return pd.Series(True, index=table.index)
    return flags(table["paired"].astype(str).replace("", "1")) == 1


def twin_problems(sentences: pd.DataFrame, has_answer: pd.Series) -> list[str]:
    """What is wrong with the pairing, given one row a sentence."""
    unit = [column for column in ("pair", "variant") if column in sentences]
    table = sentences.assign(has_answer=has_answer)
    pairs = table.groupby(unit)
    alone = pairs["group"].transform("size") == 1
    # Data with no pairs at all is fine; a pair that has lost a member is not.
    unpaired_data = alone.all() and table["group"].nunique() > 1
    faults = {
        "has this group twice": table.duplicated([*unit, "group"]),
        "has no twin. Add it, or put 0 in a column named paired to keep the sentence alone": (
            alone & expects_twin(table) & (not unpaired_data)
        ),
        "has a right answer where its twin has none, or the reverse": (
            table["has_answer"] != pairs["has_answer"].transform("first")
        ),
        "is unlike the rest of its subset in having, or lacking, a right answer": (
            table["has_answer"] != table.groupby("subset")["has_answer"].transform("first")
        ),
    }
    for column in ("subset", "cluster"):
        if column in table:
            first = table.groupby("pair")[column].transform("first")
            faults[f"differs from its twin in {column}"] = table[column] != first
    return [
        f"{place}: pair {row['pair']} ({row['group']}) {fault}"
        for fault, found in faults.items()
        for place, row in table[found].iterrows()
    ]
