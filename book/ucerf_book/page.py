"""Put figures and tables on the page: on the built site, in JupyterLab and in Colab."""

import json
import os
import sys
from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd
from IPython import display as ipython

from ucerf_minimal.charts.style import Chart
from ucerf_minimal.documents.labels import title, titles

display: Any = ipython.display
# JupyterLab draws Vega-Lite 5 with no network, and our charts use nothing newer.
LAB_TYPE = "application/vnd.vegalite.v5+json"
LAB_SCHEMA = "https://vega.github.io/schema/vega-lite/v5.json"


def show(
    chart: Chart,
    caption: str,
    alt: str,
    *,
    opens: Mapping[str, object] | None = None,
    tip: str = "",
) -> None:
    """Display a chart with its caption, and a description for readers who cannot see it.

    `opens` is the setting that the text describes, such as `{"Run": "GPT-2"}`. `tip` says what to
    do with the figure, and follows the caption everywhere but on paper.

    The page and the PDF both start on `opens`. "Show the data" makes its table from the chart's
    tooltips. Pass long labels through `charts.wrapping`, or they are cut short.
    """
    chart = chart.properties(description=alt)
    if opens:
        values = opening([own.to_dict() for own in chart.params], opens)
        chart.params = [own.copy() for own in chart.params]
        for own in chart.params:
            own["value"] = values.get(own["name"], own["value"])
    chart = chart.configure_axis(
        labelFontSize=11, titleFontSize=12, titleFontWeight="normal", tickCount=6
    )
    chart = chart.configure_legend(labelFontSize=12).configure_view(stroke=None)
    if building_site():
        spec = json.dumps(chart.to_dict(), separators=(",", ":")).replace("<", "\\u003c")
        html(
            f'<figure class="chart"><script type="application/json">{spec}</script>'
            f'<div class="drawing"><p>{escape(alt)}</p></div>'
            f"<figcaption>{escape(caption)}{on_screen(tip)}</figcaption></figure>"
        )
        return
    chart = chart.properties(width=640)  # a notebook gives a chart no width of its own to fill
    if "google.colab" in sys.modules:
        display(chart)
    else:
        display({LAB_TYPE: chart.to_dict() | {"$schema": LAB_SCHEMA}, "text/plain": alt}, raw=True)
    html(f"<p><em>{escape(caption)}{on_screen(tip)}</em></p>")


def opening(params: list[dict[str, Any]], setting: Mapping[str, object]) -> dict[str, Any]:
    """{parameter: value}, from {a control's label: a choice as the reader sees it}."""
    found = {}
    controls = {own["bind"]["name"].strip(): own for own in params if "bind" in own}
    for label, choice in setting.items():
        if label not in controls:
            raise ValueError(f"the figure has no control {label!r}, but only {list(controls)}")
        bind = controls[label]["bind"]
        if bind["input"] == "range":
            values = names = list(range(bind["min"], bind["max"] + 1, bind["step"]))
        else:
            values, names = bind["options"], bind.get("labels", bind["options"])
        offered = dict(zip(map(str, names), values, strict=True))
        if str(choice) not in offered:
            raise ValueError(f"{label!r} has no choice {choice!r}, but only {list(offered)}")
        found[controls[label]["name"]] = offered[str(choice)]
    return found


def on_screen(tip: str) -> str:
    """Words to follow a caption, which a printed page leaves out."""
    return f'<span class="on-screen"> {escape(tip)}</span>' if tip else ""


def table(rows: pd.DataFrame, caption: str = "") -> None:
    """Display a table, with three decimals and no index."""
    rows = rows.rename(columns={"probability": "Probability"})  # which is no group's mean here
    shown = rows.rename(columns=lambda name: title(str(name))).rename_axis(columns=None)
    text = shown.to_html(index=False, border=0, na_rep="", float_format="{:.3f}".format)
    if caption:
        text += f'<p class="table-caption"><em>{escape(caption)}</em></p>'
    html(f'<div class="results tex2jax_ignore" tabindex="0">{text}</div>')


def footnoted(rows: pd.DataFrame) -> None:
    """Display a table with a number in place of each part of its `note`, and the notes below."""
    parts = [[part for part in note.split("; ") if part] for note in rows["note"].fillna("")]
    notes = list(dict.fromkeys(part for own in parts for part in own))
    marks = [", ".join(str(notes.index(part) + 1) for part in own) for own in parts]
    caption = " ".join(f"({number}) {note}." for number, note in enumerate(notes, 1))
    table(rows.assign(note=marks) if notes else rows.drop(columns="note"), caption)


def summary(results: pd.DataFrame, by: str | list[str] = "run", caption: str = "") -> None:
    """Display a report with one column a metric, and each value's interval beside it."""
    results = results.dropna(subset="value")
    cells = [
        f"{value:z.3f}" + ("" if pd.isna(low) else f" [{low:z.3f},\u00a0{high:z.3f}]")
        for value, low, high in results[["value", "low", "high"]].to_numpy()
    ]
    named = results.assign(cell=cells, title=titles(results))
    wide = named.pivot_table("cell", by, "title", "first", sort=False)
    samples = sorted(set(results["sample"].dropna()) - {""}) if "sample" in results else []
    note = f" ({'; '.join(samples)})" if samples else ""
    table(wide.reset_index(), (caption + note).strip())


def building_site() -> bool:
    """Whether the output goes to the static site, where no kernel runs."""
    return bool(os.environ.get("UCERF_BUILDING_SITE"))


def html(text: str) -> None:
    """Display some HTML."""
    display({"text/html": text}, raw=True)
