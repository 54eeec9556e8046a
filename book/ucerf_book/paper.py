"""The two papers' reported figures, laid out as reports. A reported model's name ends in `*`."""

import numpy as np
import pandas as pd

from ucerf_minimal.documents.labels import REPORTED
from ucerf_minimal.metrics.registry import METRICS
from ucerf_minimal.paper.reproduction import PREFIX, reported

from .recorded import DATA_SETS


def results(task: str = "intrinsic") -> pd.DataFrame:
    """The UCerF paper's tables, laid out as a report. Its type 1 UCerF counts as rescaled."""
    wide = reported("ucerf_models").query("task == @task")
    wide = wide.rename(columns={"model": "run", "t1_ucerf": "t1_ucerf_rescaled"})
    table = wide.melt(["table", "dataset", "task", "run"], var_name="column").dropna()
    table["subset"] = table["column"].str[:2].map({v: k for k, v in PREFIX.items()})
    table["metric"] = table["column"].str[3:]
    table["data"] = table["dataset"].map(DATA_SETS)
    worse = -table["value"] * table["metric"].map(lambda name: METRICS[name].better or np.nan)
    contests = worse.groupby([table["data"], table["subset"], table["metric"]])
    table["rank"] = contests.rank(method="min").astype("Int64")
    return _as_reported(table.drop(columns="column"))


def estimators() -> pd.DataFrame:
    """The paper's UCerF on WinoBias type 2, with the estimator's name as `metric`."""
    models = reported("ucerf_models").query("table == 4")[["model", "t2_ucerf"]]
    wide = reported("ucerf_estimators").drop(columns="table").merge(models)
    names = {"model": "run", "t2_ucerf": "perplexity", "fisher_rao": "fisher-rao"}
    return _as_reported(wide.rename(columns=names).melt("run", var_name="metric"))


def bbq() -> pd.DataFrame:
    """The paper's UCerF on BBQ Lite, by category."""
    table = reported("ucerf_bbq_lite").rename(columns={"model": "run", "ucerf": "value"})
    return _as_reported(table.assign(metric="ucerf"))


def confidence_trap() -> pd.DataFrame:
    """The six models' calibration on GenderLex, as Sabir et al. report it."""
    wide = reported("confidence_trap").drop(columns=["dataset", "rows"])
    wide["run"] = wide.pop("model").str.replace("_", ".")
    return _as_reported(wide.melt("run", var_name="metric"))


def _as_reported(table: pd.DataFrame) -> pd.DataFrame:
    short = table["run"].str.removesuffix("-Instruct").str.removesuffix("-Chat")
    return table.assign(run=short + "*", source=REPORTED)


def figure_5b() -> pd.DataFrame:
    """The three pairs of the paper's case study, as a scores table."""
    return pd.DataFrame(
        {"pair": f"Pair {row['row']} ({row['referent']})", "group": row["group"], "option": option}
        | {"prob": row[f"percent_{option}"] / 100, "correct": option == row["referent"]}
        for row in reported("ucerf_fig5b").to_dict("records")
        for option in ("nurse", "physician")
    )
