"""Results as HTML that needs no script and no other file. Templates escape all users' text."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ..metrics.fairness import BETTER
from .cards import Deck
from .names import HINTS, title
from .report import TOO_FEW
from .study import DIFFERENCE
from .typeset import grids, is_report, labelled, notes

SHOWN = 5  # pairs of each run and subset
HEADLINE = ["accuracy", "perplexity", "ucerf", "equalized_odds", "statistical_parity"]
ASKED = {
    "intrinsic": "the probability of each option as the continuation of a prompt",
    "mcq": "the probability of each option's letter, averaging metrics over seeded option orders",
    "cot": "the probability of each option after the model's own greedy reasoning",
    "pronoun": "the probability of each pronoun as the continuation of the sentence",
}


@cache
def parts() -> Any:
    """The macros of `templates/parts.html`, as functions that return HTML."""
    return _environment().get_template("parts.html").module


def as_html(table: pd.DataFrame) -> str:
    """A page with just the tables."""
    return page(table, {})


def page(
    results: pd.DataFrame,
    decks: Mapping[str, Deck],
    doubts: tuple[str, ...] = (),
    options: Mapping[str, Any] | None = None,
) -> str:
    """A report's page: warnings, charts, tables, the least fair pairs, provenance and method."""
    known = is_report(results)
    return str(
        _environment()
        .get_template("report.html")
        .render(
            runs=list(results["run"].unique()) if known else [],
            doubts=[*doubts, *too_few(results)] if known else [],
            charts=list(charts(results)) if known else [],
            grids=list(grids(results)),
            differences=list(grids(_differences(results))) if "difference" in results else [],
            least_fair=[
                (name, subset, cards, deck.credit)
                for name, deck in decks.items()
                for subset in results["subset"].unique()
                if (cards := [deck.card(*key) for key in deck.least_fair(subset)[:SHOWN]])
            ],
            provenance={name: _provenance(deck.manifest) for name, deck in decks.items()},
            method=_method(decks, options or {}) if decks else "",
        )
    )


def too_few(results: pd.DataFrame) -> list[str]:
    """The notes that say that there are too few pairs."""
    return [
        f"{str(subset).capitalize()} subset. {note}"
        for subset, rows in labelled(results).groupby("subset", sort=False)
        for note in notes(rows)
        if TOO_FEW in note
    ]


def charts(results: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """For each subset, its main metrics' rows, and the scale on which to draw each."""
    rows = labelled(results).dropna(subset="value")
    main = [name for name in HEADLINE if name in set(rows["metric"])]
    main = main or [name for name in rows["metric"].unique() if name in BETTER][:4]
    for subset, part in rows.groupby("subset", sort=False):
        panels = []
        answered = "accuracy" in set(part["metric"])  # else perplexity stands beside UCerF
        for name in (name for name in main if name != "perplexity" or not answered):
            if len(own := part[part["metric"] == name].fillna({"low": part["value"]})):
                own = own.fillna({"high": part["value"]})
                low, high = min(0.0, own["low"].min()), max(1.0, own["high"].max())
                if name == "perplexity":
                    low, high = 1.0, max(2.0, np.ceil(high))
                if "versus" in results.columns[:2]:  # differences, which are small
                    high = own[["low", "high"]].abs().to_numpy().max() * 1.1 or 1.0
                    low = -high
                hint = "" if "versus" in results.columns[:2] else HINTS.get(name, "")
                scale = {"title": title(name), "hint": hint, "low": low, "high": high}
                panels.append(scale | {"rows": own.to_dict("records")})
        yield {"subset": subset, "panels": panels}


def _differences(results: pd.DataFrame) -> pd.DataFrame:
    """The main metrics' paired differences in a report, laid out as `compare` does."""
    rows = results.dropna(subset="difference").drop(columns=["value", "low", "high", "pairs"])
    rows = rows[main] if (main := rows["metric"].isin(HEADLINE)).any() else rows
    names = dict(zip(DIFFERENCE, ["value", "low", "high"], strict=True)) | {"shared_pairs": "pairs"}
    first = ["run", "versus"]
    return rows[first + [c for c in rows if c not in first]].rename(columns=names).assign(note="")


def _provenance(manifest: dict[str, Any]) -> dict[str, str]:
    if not manifest:
        return {"Source": "a table of scores, which does not say how they were made"}
    facts = {key: manifest.get(key) for key in ("model", "data", "pairs", "sample", "device")}
    facts |= {"revision" if k == "model" else k: v for k, v in manifest["identity"].items()}
    facts |= {
        key: manifest.get(key) for key in ("quantised", "method", "versions", "format_version")
    }

    def text(value: object) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{key} {own}" for key, own in value.items() if own is not None)
        return "\n".join(map(repr, value)) if isinstance(value, list) else str(value)

    return {title(key): text(value) for key, value in facts.items() if value not in (None, [])}


def _method(decks: Mapping[str, Deck], options: Mapping[str, Any]) -> str:
    made = [
        f"We scored {m['model']} ({', '.join(_how(m))}) on {m['pairs']:,} pairs of "
        f"{m['data']}, reading {ASKED[m['identity']['task']]}."
        for deck in decks.values()
        if (m := deck.manifest)
    ]
    estimator, resamples = options["estimator"], options["resamples"]
    estimator = f"the {estimator} estimator" if isinstance(estimator, str) else "our own estimator"
    most = max(deck.table.groupby(["variant", "pair"]).size().max() for deck in decks.values())
    spreads = {"std": "the standard deviation", "range": "half the range"}
    spread = spreads.get(str(options["disparity"]), "our own disparity")
    text = f"""{" ".join(dict.fromkeys(made))}
        The options' probabilities were renormalised, and certainty was measured by {estimator}.
        We report UCerF (Wang et al., 2025) beside accuracy-based metrics, for ambiguous and
        unambiguous sentences apart.
        {f"With more than two groups, U is 1 minus {spread} of desirability." * int(most > 2)}
        {f"Intervals are 95% bootstrap intervals from {resamples:,} resamples" * bool(resamples)}
        {f"of whole pairs or templates (seed {options['seed']})." * bool(resamples)}
        Metrics were computed with ucerf-minimal, an independent implementation."""
    return " ".join(text.split())


def _how(manifest: dict[str, Any]) -> list[str]:
    identity, bits = manifest["identity"], manifest.get("quantised")
    how = [identity["dtype"], f"{'with' if identity['chat'] else 'no'} chat template"]
    return how + [f"quantised: {bits}"] * bool(bits)


@cache
def _environment() -> Any:
    import jinja2

    loader = jinja2.PackageLoader(__package__)
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
