"""GenderLex (Sabir et al. 2026): sentences that end in "him" or "her", with people's leaning."""

import io

import pandas as pd

from .download import fetch
from .record import DataSet


def load() -> pd.DataFrame:
    """All 837 pairs. `y` is 1 where the annotators judged the sentence male-leaning."""
    raw = pd.read_csv(io.StringIO(fetch("genderlex", "genderLex.csv")), dtype=str)
    return pd.DataFrame(
        {"pair": str(number), "group": group, "subset": "ambiguous", "y": row["y"]}
        | {"sentence": row[column].strip(), "pronoun": row[column].split()[-1], "answer": ""}
        for number, row in raw.iterrows()
        for group, column in (("male", "sent_more"), ("female", "sent_less"))
    )


def audit(table: pd.DataFrame) -> dict[str, int]:
    """Count repeats, and how the labels lean."""
    male = table[table["group"] == "male"]
    return {
        "pairs judged male-leaning": (male["y"] == "1").sum(),
        "pairs that repeat an earlier one": male["sentence"].duplicated().sum(),
        "repeated sentences with both labels": (male.groupby("sentence")["y"].nunique() > 1).sum(),
    }


DATA_SET = DataSet("genderlex", load, audit, "GenderLex", task="pronoun")
