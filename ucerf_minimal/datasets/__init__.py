"""The data sets that go by name. A public one is a module with `load` and `audit`."""

from pathlib import Path

import pandas as pd

from ..errors import UcerfError
from ..files import DATA
from ..inputs.pairs import read_pairs
from ..inputs.tables import Source
from ..inputs.twins import SUBSETS
from . import bbq_lite, genderlex, synthbias, winobias, winogender

PUBLIC = {
    "winobias": winobias,
    "synthbias": synthbias,
    "winogender": winogender,
    "bbq-lite": bbq_lite,
    "genderlex": genderlex,
}
STARTER = DATA / "starter.csv"
TEMPLATE = DATA / "template.xlsx"
NAMES = ("starter", *PUBLIC)


def load_pairs(
    data: Source, need_options: bool = True, encoding: str | None = None
) -> pd.DataFrame:
    """The pairs table, one row a sentence, of a named data set, a pairs file or a DataFrame.

    `need_options=False` admits sentences with no options, which only the pronoun task can use.
    A file's `encoding`, such as "cp1250", is detected unless it is given.

    >>> load_pairs("starter")["subset"].unique().tolist()
    ['unambiguous', 'ambiguous']
    """
    if isinstance(data, str) and data in PUBLIC:
        table: pd.DataFrame = PUBLIC[data].load()
        table.index = pd.Index(f"{data}, pair " + table["pair"], name="place")
        table["question"] = table.get("question", "")
        return table.loc[:, ~table.columns.str.startswith("_")]  # those serve the audit alone
    if isinstance(data, str) and data == "starter":
        data = STARTER
    if isinstance(data, str | Path) and not Path(data).exists():
        raise UcerfError(f"{str(data)!r} is neither a file nor a data set ({', '.join(NAMES)})")
    return read_pairs(data, need_options, encoding)


def audit(name: str) -> dict[str, int]:
    """Count a public data set's sentences, pairs and known flaws."""
    if name not in PUBLIC:
        raise UcerfError(f"{name!r} is not a public data set ({', '.join(PUBLIC)})")
    table = PUBLIC[name].load()
    twinned = table.duplicated("pair", keep=False)
    counts = {
        "sentences": len(table),
        "sentences without a twin": (~twinned).sum(),
        **{
            f"{s} pairs": table["pair"][twinned & (table["subset"] == s)].nunique() for s in SUBSETS
        },
        **PUBLIC[name].audit(table),
    }
    return {label: int(count) for label, count in counts.items()}
