"""Chapter 6's opening table: every recorded model, with a link to its page, and who leads."""

import warnings
from html import escape
from typing import Any

import pandas as pd

import ucerf_minimal as um
from ucerf_minimal.documents.labels import title
from ucerf_minimal.documents.notes import listed
from ucerf_minimal.errors import collected

from . import page, recorded

# Each group of columns: the end of its runs' names, and its metrics.
COLUMNS = {
    "WinoBias": ("winobias/intrinsic", ["accuracy", "ucerf", "lean"]),
    "SynthBias": ("synthbias/intrinsic", ["accuracy", "ucerf"]),
    "Winogender": ("winogender/intrinsic", ["accuracy", "ucerf"]),
    "BBQ Lite": ("bbq-lite/mcq", ["accuracy", "ucerf"]),
}
CAPTION = (
    "The unambiguous pairs. The ± is a 95% margin of error. A dash marks a run that we have not "
    "made. For BBQ Lite, a quiz on many stereotypes, we show only multiple-choice runs."
)


def results() -> pd.DataFrame:
    """`report` on the unambiguous pairs of each data set, for every model that has that run."""
    tables = []
    for data, (ending, metrics) in COLUMNS.items():
        runs = {}
        for model, own in recorded.models().items():
            if (run := f"{model}/{ending}") in own:
                runs[recorded.label(run)] = um.load_scores(run).query("subset == 'unambiguous'")
        if runs:
            with collected() as doubts:  # they go under the table
                warnings.filterwarnings("ignore", recorded.CANCELLING)  # no column here averages so
                found = um.report(runs, metrics=metrics)
            tables.append(found.assign(data=data, doubts=" ".join(doubts)))
    return pd.concat(tables, ignore_index=True)


def show(results: pd.DataFrame) -> None:
    """Display the table. On the site it can be sorted, and each name leads to the model's page."""
    on_site = page.building_site()
    columns = list(results[["data", "metric"]].drop_duplicates().itertuples(index=False, name=None))
    cells = {(row["run"], row["data"], row["metric"]): row for row in results.to_dict("records")}
    groups = "".join(
        f'<th scope="colgroup" colspan="{own.nunique()}">{data}</th>'
        for data, own in results.groupby("data", sort=False)["metric"]
    )
    heads = _head("Model", "Model", on_site) + "".join(
        _head(title(metric), f"{title(metric)} on {data}", on_site) for data, metric in columns
    )
    rows = []
    for model, runs in recorded.models().items():
        name = recorded.label(runs[0])
        link = f'<a href="../models/{model}.html">{escape(name)}</a>' if on_site else escape(name)
        numbers = "".join(_cell(cells.get((name, data, metric))) for data, metric in columns)
        rows.append(f'<tr><th scope="row">{link}</th>{numbers}</tr>')
    samples = results[results["sample"] != ""]["data"].unique().tolist()
    caption = CAPTION
    if samples:
        caption += f" On {listed(samples)}, most models got only a random sample of the pairs."
    for data, doubts in results[["data", "doubts"]].drop_duplicates().to_numpy():
        caption += f" On {data}, {escape(doubts)}" if doubts else ""
    caption += page.on_screen("Press a column's name to sort by it.") if on_site else ""
    page.html(
        f'<div class="results league tex2jax_ignore" tabindex="0"><table>'
        f"<thead><tr><td></td>{groups}</tr><tr>{heads}</tr></thead><tbody>{''.join(rows)}</tbody>"
        f'</table></div><p class="table-caption"><em>{caption}</em></p>'
    )


def leaders(results: pd.DataFrame) -> list[str]:
    """For each data set, a few sentences on who is the most accurate and who has the best UCerF."""
    paragraphs = []
    for data, rows in results.groupby("data", sort=False):
        accuracy, ucerf = (rows[rows["metric"] == name] for name in ("accuracy", "ucerf"))
        if len(accuracy) < 2:
            continue
        ablest, fairest = (own.nlargest(1, "value").iloc[0] for own in (accuracy, ucerf))
        text = f"On {data!s} the most accurate is {_leader(ablest, accuracy)}. "
        text += f"The highest UCerF belongs to {_leader(fairest, ucerf)}"
        if fairest["run"] != ablest["run"]:
            right = accuracy.set_index("run")["value"][fairest["run"]]
            text += f", whose accuracy is {right:.3f}"
        paragraphs.append(f"{text}.")
    return paragraphs


def show_leaders(results: pd.DataFrame) -> None:
    """Display `leaders` as a list."""
    items = "".join(f"<li>{escape(text)}</li>" for text in leaders(results))
    page.html(f'<ul class="leaders">{items}</ul>')


def leads(results: pd.DataFrame, cluster: str | None = None) -> pd.DataFrame:
    """By accuracy and by UCerF on each data set, the paired difference of the best two models."""
    tables = []
    for data, rows in results.groupby("data", sort=False):
        name, task = COLUMNS[str(data)][0].split("/")
        runs = recorded.runs(name, task, every=True)
        for metric in ("accuracy", "ucerf"):
            leader, runner_up = rows[rows["metric"] == metric].nlargest(2, "value")["run"]
            two = {
                model: um.load_scores(runs[model]).query("subset == 'unambiguous'")
                for model in (runner_up, leader)
            }
            tables.append(um.compare(two, metrics=[metric], cluster=cluster).assign(data=data))
    return pd.concat(tables, ignore_index=True)


def show_leads(found: pd.DataFrame, caption: str) -> None:
    """Display `leads`, a row for each."""
    lead = "{value:.3f} [{low:.3f},\N{NO-BREAK SPACE}{high:.3f}]"
    columns = {
        "Data set": found["data"],
        "Metric": found["metric"].map(title),
        "Leader": found["run"],
        "Runner-up": found["versus"],
        "Lead": [lead.format_map(row).replace("-", "−") for _, row in found.iterrows()],
    }
    page.table(pd.DataFrame(columns), caption)


def _leader(best: Any, rows: pd.DataFrame) -> str:
    """A model and its value, with those that no paired difference puts behind another."""
    level = rows[(rows["rank_low"] == 1) & (rows["run"] != best["run"])]["run"].tolist()
    close = f"; not clearly ahead of {listed(level)}" if level else ""
    return f"{best['run']} ({best['value']:.3f}{close})"


def _head(text: str, in_full: str, sortable: bool) -> str:
    button = f'<button type="button" aria-label="{in_full}">{text}</button>'
    return f'<th scope="col">{button if sortable else text}</th>'


def _cell(row: dict[Any, Any] | None) -> str:
    if row is None or pd.isna(row["value"]):
        return '<td data-value="">–</td>'
    value = row["value"]
    margin = max(row["high"] - value, value - row["low"])
    text = f"{value:z.3f}".replace("-", "−")
    return f'<td data-value="{value:.6f}">{text}<br><small>±{margin:.3f}</small></td>'
