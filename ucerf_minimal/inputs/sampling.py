"""Seeded samples that are the same on every machine."""

import pandas as pd

from ..errors import UcerfError
from ..schema import column_name, shuffle_key
from .twins import expects_twin


def sample(pairs: pd.DataFrame, limit: int, seed: int = 0, per: str | None = None) -> pd.DataFrame:
    """A seeded sample of whole pairs, with subsets in proportion. A larger one contains it."""
    if limit < 1:
        raise UcerfError(f"the limit is {limit}; it must be at least 1")
    if per and column_name(per) not in pairs:
        raise UcerfError(f"no column {per!r} to sample by. There are: {', '.join(pairs.columns)}")
    twinned = expects_twin(pairs)
    units = (pairs[twinned] if twinned.any() else pairs).drop_duplicates("pair")
    units = units.sort_values("pair", key=lambda ids: ids.map(lambda i: shuffle_key(seed, i)))
    units = units.assign(_stratum=units[column_name(per)] if per else "")
    within = units.groupby(["_stratum", "subset"])["pair"]
    units["_turn"] = (within.cumcount() + 0.5) / within.transform("size")
    chosen = units.sort_values("_turn", kind="stable").groupby("_stratum").head(limit)
    return pairs[pairs["pair"].isin(chosen["pair"])]
