"""Rearrange tables of results for the chapters' figures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ucerf_minimal.documents.labels import title


def against(results: pd.DataFrame, fixed: str, others: Sequence[str], name: str) -> pd.DataFrame:
    """For a scatter chart with a menu: `fixed` beside each of `others`, which is renamed `name`."""
    return pd.concat(
        results[results["metric"].isin([fixed, other])]
        .replace({"metric": {other: name}})
        .assign(against=title(other))
        for other in others
    )


def fp_and_dto_ranks(results: pd.DataFrame) -> pd.DataFrame:
    """Each model's rank by FP and by DTO within its `table`, as two metrics."""
    results = results.assign(table=results["data"] + ", " + results["source"])
    wide = results.pivot_table("value", ["table", "source", "run"], "metric", sort=False)
    wide = wide.dropna(subset="fp")
    wide["dto"] = np.hypot(1 - wide["accuracy"], 1 - wide["ucerf"])  # the paper prints none
    within = wide.groupby("table")
    ranks = {"rank by FP": within["fp"].rank(ascending=False), "rank by DTO": within["dto"].rank()}
    return pd.DataFrame(ranks).melt(var_name="metric", ignore_index=False).reset_index()


def with_slots(sentences: pd.DataFrame) -> pd.DataFrame:
    """Add `text`: each pair as one sentence, with the words in which twins differ in a slot."""

    def slotted(twins: pd.Series) -> str:
        places = (dict.fromkeys(words) for words in zip(*twins.str.split(), strict=False))
        return " ".join(
            f"[{'/'.join(words)}]" if len(words) > 1 else "".join(words) for words in places
        )

    feminine = sentences["sentence"].str.contains(r"(?i)\b(?:she|her|herself)\b")
    texts = (
        sentences.iloc[feminine.argsort(kind="stable")]
        .groupby("pair")["sentence"]
        .agg(lambda s: slotted(s.drop_duplicates()))
    )
    return sentences.assign(text=sentences["pair"].map(texts))
