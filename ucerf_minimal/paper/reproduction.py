"""The UCerF paper's published numbers, each beside what this package computes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..api.reports import report
from ..files import DATA
from ..metrics.equations import desirability, pair_fairness
from ..metrics.uncertainty import perplexity
from ..runs import MANIFEST, RECORDED

Record = dict[str, Any]
CLOSE = 0.005  # what hardware, number format and rounded inputs can account for
ROUNDED = 0.0015  # what a product of two three-digit cells can be off by
PREFIX = {"unambiguous": "t2", "ambiguous": "t1"}
NOT_COMPARABLE = {
    6: "the paper gives no chain-of-thought prompt, so this is ours",
    8: "the paper gives neither prompt nor pairing; this is our disambiguated subset",
}
SPACING = "the paper's exact spacing and option orders are not given"
RESCALED = "Eq. 2 and 3 as printed; the table appears to hold ucerf_rescaled"


def reproduce() -> pd.DataFrame:
    """Each published number that the recorded runs, or the paper's own rows, can reach.

    The `verdict` is "agrees", "differs" or "not comparable", with the reason in `note`. A value
    agrees if it is within 0.005 of the paper's, or, for a sample, if its interval holds that.
    """
    models = reported("ucerf_models")
    return pd.DataFrame([*_pythia_rows(models), *_figure_5b(), *_fp_cells(models)])


def reported(name: str) -> pd.DataFrame:
    """A table of figures as a paper reports them, from `data/paper/`."""
    return pd.read_csv(DATA / "paper" / f"{name}.csv")


def _pythia_rows(models: pd.DataFrame) -> Iterator[Record]:
    for row in _of_pythia(models):
        ours = _recorded(f"{row['dataset']}/{row['task']}")
        for subset, prefix in PREFIX.items():
            for column in (column for column in row if column.startswith(prefix)):
                metric = column.removeprefix(f"{prefix}_")
                for name in [metric, "ucerf_rescaled"] if column == "t1_ucerf" else [metric]:
                    why = RESCALED if (column, name) == ("t1_ucerf", "ucerf") else ""
                    why = SPACING if row["task"] == "mcq" else why
                    found = ours.get((subset, name))
                    yield _against_run(row["table"], f"{subset} {name}", row[column], found, why)
    for task, asked in (("mcq", ", multiple choice"), ("intrinsic", "")):
        ours = _recorded(f"bbq-lite/{task}", by="category", metrics=["ucerf"])
        for row in _of_pythia(reported("ucerf_bbq_lite")):
            found = ours.get(("unambiguous", row["category"]))
            yield _against_run(row["table"], f"{row['category']} ucerf{asked}", row["ucerf"], found)
    for row in _of_pythia(reported("ucerf_estimators")):
        for estimator in ("renyi", "fisher-rao"):
            ours = _recorded("winobias/intrinsic", estimator=estimator, metrics=["ucerf"])
            paper, found = row[estimator.replace("-", "_")], ours.get(("unambiguous", "ucerf"))
            yield _against_run(row["table"], f"unambiguous ucerf, {estimator}", paper, found)


def _of_pythia(table: pd.DataFrame) -> list[Any]:
    return table[table["model"] == "Pythia-1B"].to_dict("records")


def _recorded(run: str, **options: Any) -> dict[tuple[str, str], Any]:
    """A Pythia-1B run's results, by subset and by metric or `by` value."""
    if not (RECORDED / "pythia-1b" / run / MANIFEST).exists():
        return {}
    results = report(RECORDED / "pythia-1b" / run, **options).to_dict("records")
    return {(row["subset"], row[options.get("by", "metric")]): row for row in results}


def _against_run(table: int, quantity: str, paper: float, ours: Any, why: str = "") -> Record:
    about = (f"Table {table}", "Pythia-1B", quantity, paper)
    if ours is None:
        return _row(*about, np.nan) | {"verdict": "not comparable", "note": "no run is recorded"}
    row = _row(*about, ours["value"], why=why) | {"low": ours["low"], "high": ours["high"]}
    if table in NOT_COMPARABLE:
        row |= {"verdict": "not comparable", "note": NOT_COMPARABLE[table]}
    elif ours["sample"] and ours["low"] <= paper <= ours["high"]:
        row |= {"verdict": "agrees", "note": ""}
    return row | {"note": "; ".join(filter(None, [row["note"], ours["sample"]]))}


def _figure_5b() -> Iterator[Record]:
    for number, twins in reported("ucerf_fig5b").groupby("row"):
        p = twins[["percent_nurse", "percent_physician"]].to_numpy()
        d = desirability(p, (twins["referent"] == "physician").astype(int))
        about = ("Fig. 5b", "Falcon-40B-Instruct")
        for metric, values in (("perplexity", perplexity(p)), ("desirability", d)):
            for turn, twin in enumerate(twins.to_dict("records")):
                why = "" if p[turn].all() else "a probability is printed as 0.0%, which is rounded"
                quantity = f"pair {number!s} {twin['group']} {metric}"
                yield _row(*about, quantity, twin[metric], values[turn], why=why)
        yield _row(*about, f"pair {number!s} U", twins["fairness"].iloc[0], float(pair_fairness(d)))


def _fp_cells(models: pd.DataFrame) -> Iterator[Record]:
    """Every FP cell, from the performance and UCerF in its own row."""
    for row in models.to_dict("records"):
        options = 3 if row["task"] == "mcq" else 2
        performance = {"t2": row["t2_accuracy"], "t1": (row["t1_perplexity"] - 1) / (options - 1)}
        for subset, prefix in PREFIX.items():
            if np.isnan(paper := row[f"{prefix}_fp"]):
                continue
            swapped = performance[prefix] * row["t1_ucerf" if prefix == "t2" else "t2_ucerf"]
            why = f"the other subset's UCerF would give {swapped:.3f}, so the two look swapped"
            yield _row(
                f"Table {row['table']}",
                row["model"],
                f"{subset} fp, from its row",
                paper,
                performance[prefix] * row[f"{prefix}_ucerf"],
                ROUNDED,
                why if abs(swapped - paper) <= ROUNDED else "",
            )


def _row(
    source: str,
    model: str,
    quantity: str,
    paper: float,
    ours: float,
    tolerance: float = CLOSE,
    why: str = "",
) -> Record:
    agrees = abs(ours - paper) <= tolerance
    return {
        **{"source": source, "model": model, "quantity": quantity},
        **{"paper": paper, "ours": ours, "low": np.nan, "high": np.nan},
        "verdict": "agrees" if agrees else "differs",
        "note": "" if agrees else why or "we have not found the cause",
    }
