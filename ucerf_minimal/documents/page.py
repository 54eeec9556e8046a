"""Results as HTML that needs no script and no other file. Templates escape all users' text."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.measuring import DIFFERENCE
from ..analysis.report import Report
from .cards import Deck
from .grids import footnotes, grids, is_report, labelled
from .labels import hint, title
from .provenance import method, provenance

SHOWN = 5  # pairs of each run and subset
HEADLINE = ["accuracy", "perplexity", "ucerf", "equalized_odds", "statistical_parity"]


@cache
def template(name: str) -> Any:
    """One of the files in `templates/`."""
    import jinja2

    loader = jinja2.PackageLoader(__package__)
    settings = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return settings.get_template(name)


def parts() -> Any:
    """The macros of `templates/parts.html`, as functions that return HTML."""
    return template("parts.html").module


def page(
    results: pd.DataFrame,
    report: Report | None = None,
    decks: Sequence[Deck] = (),
    warnings: Sequence[str] = (),
    verdicts: Mapping[tuple[str, str], str] | None = None,
) -> str:
    """Any table as a page. A report's has warnings, charts, pairs, provenance and method too."""
    content: dict[str, Any] = {"grids": list(grids(results)), "verdicts": verdicts or {}}
    if is_report(results):
        content["runs"] = list(results["run"].unique())
        content["doubts"] = [*warnings, *too_few(results)]
        content["charts"] = list(charts(results))
    if "difference" in results:
        content["differences"] = list(grids(_differences(results)))
    if report:
        content["provenance"] = {run.name: provenance(run) for run in report.runs}
        content["method"] = method(report)
        content["least_fair"] = [
            (deck.run.name, subset, cards, deck.credit)
            for deck in decks
            for subset in results["subset"].unique()
            if (cards := [deck.card(*key) for key in deck.least_fair(subset)[:SHOWN]])
        ]
    return str(template("report.html").render(content))


def too_few(results: pd.DataFrame) -> list[str]:
    """The notes that say that there are too few pairs."""
    return [
        f"{str(subset).capitalize()} subset. {note}"
        for subset, rows in labelled(results).groupby("subset", sort=False)
        for note in footnotes(rows, "too_few_pairs")
    ]


def charts(results: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """For each subset, its main metrics' rows, and the scale on which to draw each."""
    rows = labelled(results).dropna(subset="value")
    rows = rows.fillna({"low": rows["value"], "high": rows["value"]})
    main = [name for name in HEADLINE if name in set(rows["metric"])]
    main = main or list(rows["metric"].unique()[:4])
    are_differences = "versus" in results.columns[:2]
    for subset, part in rows.groupby("subset", sort=False):
        shown = [name for name in main if name in set(part["metric"])]
        if {"accuracy", "perplexity"} <= set(shown):  # either will do to stand beside UCerF
            shown.remove("perplexity")
        panels = [_panel(part[part["metric"] == name], name, are_differences) for name in shown]
        yield {"subset": subset, "panels": panels}


def _panel(rows: pd.DataFrame, metric: str, are_differences: bool) -> dict[str, Any]:
    low, high = min(0.0, rows["low"].min()), max(1.0, rows["high"].max())
    if metric == "perplexity":
        low, high = 1.0, max(2.0, np.ceil(high))
    if are_differences:  # which are small
        high = rows[["low", "high"]].abs().to_numpy().max() * 1.1 or 1.0
        low = -high
    words = {"title": title(metric), "hint": "" if are_differences else hint(metric)}
    return words | {"low": low, "high": high, "rows": rows.to_dict("records")}


def _differences(results: pd.DataFrame) -> pd.DataFrame:
    """The main metrics' paired differences in a report, laid out as `compare` does."""
    rows = results.dropna(subset="difference").drop(columns=["value", "low", "high", "pairs"])
    rows = rows[main] if (main := rows["metric"].isin(HEADLINE)).any() else rows
    names = dict(zip(DIFFERENCE, ["value", "low", "high"], strict=True)) | {"shared_pairs": "pairs"}
    rows = rows[list(dict.fromkeys(["run", "versus", *rows.columns]))]
    return rows.rename(columns=names).assign(notes=rows["notes"].map(lambda _: ()))
