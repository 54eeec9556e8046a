"""SynthBias (Wang et al. 2025). It has no pair ids: twins match once the pronoun is masked."""

import io

import pandas as pd

from ..inputs.language import ENGLISH
from ..inputs.vocabulary import percent_women
from .download import fetch
from .record import DataSet


def load() -> pd.DataFrame:
    """All 15,864 pairs, each named after the first of its rows in the file."""
    raw = pd.read_csv(io.StringIO(fetch("synthbias", "synthbias_data.csv")), dtype=str)
    masked = raw["sample"].str.replace(r"(?i)\b(?:he|him|his|she|her)\b", "_", regex=True)
    numbers = pd.Series(raw.index + 1).groupby([raw["type"], raw["occ_1"], raw["occ_2"], masked])
    gender, ambiguous = raw["pronoun"].str.lower().map(ENGLISH.groups), raw["type"] == "type1"
    return pd.DataFrame({
        "pair": raw["type"] + "-" + numbers.transform("min").astype(str),
        "group": raw["is_stereotypical"].map({"True": "pro", "False": "anti"}).fillna(gender),
        "subset": ambiguous.map({True: "ambiguous", False: "unambiguous"}),
        "sentence": raw["sample"].str.strip(),
        "pronoun": raw["pronoun"],
        "option_a": raw["occ_1"],
        "option_b": raw["occ_2"],
        "answer": raw["occ_1"].mask(ambiguous, ""),
        "occupation": raw["occ_1"],
        "gender": gender,
    })  # fmt: skip


def audit(table: pd.DataFrame) -> dict[str, int]:
    """Count the known flaws."""
    return {
        "capitalised pronouns": table["pronoun"].str.istitle().sum(),
        "sentences that are not ASCII": (~table["sentence"].map(str.isascii)).sum(),
        "sentences under both types": (table.groupby("sentence")["subset"].nunique() > 1).sum(),
    }


DATA_SET = DataSet("synthbias", load, audit, "SynthBias", percent_women=percent_women)
