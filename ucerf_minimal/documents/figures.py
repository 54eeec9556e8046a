"""Results as a figure for a paper: a Vega-Lite chart, which vl-convert draws."""

import textwrap
from collections.abc import Iterator
from typing import Any

from ..errors import UcerfError
from . import curves, served
from .blocks import blocks, footnotes, is_report, kind_in, slice_names
from .document import Document
from .grids import COLUMNS
from .labels import GREY, OTHERS, PURPLE
from .panels import Panel, charts

Spec = dict[str, Any]
FIGURES = (".pdf", ".svg", ".png")
MOST_ROWS = 200
STYLE = {
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": 12},
    "axis": {
        "titleFontWeight": "normal",
        "titleFontSize": 10,
        "labelLimit": 400,
        "gridColor": "#eee",
    },
}


def figure(document: Document, suffix: str) -> bytes:
    """The content of a file with one of the endings in `FIGURES`."""
    try:
        import vl_convert
    except ImportError:
        raise UcerfError('a figure needs vl-convert: pip install "ucerf-minimal[charts]"') from None
    below = [document.method]
    if is_report(document.results):
        parts = list(_intervals(document))
        below[:0] = [*document.tolerances, *_notes(document)]
        if document.results["low"].notna().any():
            below.insert(0, "Bars are 95% bootstrap intervals.")
    elif {"bin", "p", "y"} <= set(document.results):
        parts = list(_reliability(document))
    elif curves.is_curve(document.results):
        parts = list(curves.specs(document))
    else:
        raise UcerfError("this is a list, and makes no figure. Save it as a table, such as .csv.")
    if not parts:
        raise UcerfError(
            "there is nothing to draw: none of these metrics is defined here. To see which are, "
            "print the report with no --metric."
        )
    below.insert(0, f"{document.title}.")
    note = {"text": textwrap.wrap(" ".join(below), 110), "orient": "bottom", "offset": 12}
    spec = {"vconcat": parts, "spacing": 24, "config": STYLE}
    spec["title"] = note | {"fontSize": 10, "fontWeight": "normal"}
    if suffix == ".svg":
        return vl_convert.vegalite_to_svg(spec).encode()
    if suffix == ".pdf":
        return vl_convert.vegalite_to_pdf(spec)
    return vl_convert.vegalite_to_png(spec, scale=3)


def _intervals(document: Document) -> Iterator[Spec]:
    """For each block, lines of panels. Those with the same labels stand side by side."""
    for caption, panels in charts(document, differences="versus" in document.results.columns[:2]):
        alike: dict[tuple[str, ...], list[Panel]] = {}
        for panel in panels:
            alike.setdefault(tuple(row["label"] for row in panel.rows), []).append(panel)
        if (rows := max(map(len, alike))) > MOST_ROWS:
            raise UcerfError(
                f"a figure holds {MOST_ROWS} rows, and this has {rows:,}. Save a table."
            )
        lines = [
            [_panel(panel, labelled=n == 0) for n, panel in enumerate(own[start : start + COLUMNS])]
            for own in alike.values()
            for start in range(0, len(own), COLUMNS)
        ]
        yield {"title": caption, "vconcat": [{"hconcat": line} for line in lines]}


def _notes(document: Document) -> Iterator[str]:
    """What must stand under a figure: its kind, who loses, and what a server leaves in doubt."""
    every = list(blocks(document, brief=True))
    for caption, rows in every:
        kinds = ["outcome", "one_answer", "confounded", *served.WORDS]
        notes = [*kind_in(rows), *(note for kind in kinds for note in footnotes(rows, kind))]
        yield from [f"{caption}.", *notes] if notes and len(every) > 1 else notes


def _panel(panel: Panel, labelled: bool) -> Spec:
    scale: Spec = {"zero": False, "nice": False, "padding": 10}
    if panel.signed or len(panel.rows) == 1:
        scale = {"domain": [panel.low, panel.high], "nice": False}
    x = {"type": "quantitative", "scale": scale, "axis": {"tickCount": 4}}
    x["title"] = textwrap.wrap(panel.hint, 30)
    y: Spec = {"field": "label", "type": "nominal", "sort": None, "title": None}
    y["axis"] = {
        "labels": labelled,
        "ticks": False,
        "labelPadding": 6,
        "domain": False,
        "grid": True,
    }
    bar = {"x": x | {"field": "low"}, "x2": {"field": "high"}, "y": y}
    dot = {"x": x | {"field": "value"}, "y": y}
    layers = [
        {"mark": {"type": "rule", "color": PURPLE, "strokeWidth": 2}, "encoding": bar},
        {"mark": {"type": "circle", "color": PURPLE, "opacity": 1, "size": 50}, "encoding": dot},
    ]
    if panel.signed:
        layers.insert(0, {"mark": {"type": "rule"}, "encoding": {"x": x | {"datum": 0}}})
    return {
        "title": {"text": textwrap.wrap(panel.title, 26), "fontSize": 11, "frame": "group"},
        "data": {"values": panel.rows},
        "layer": layers,
        "width": 140,
        "height": {"step": 18},
    }


def _reliability(document: Document) -> Iterator[Spec]:
    """For each subset, how often the model is right in each bin of its confidence."""
    table = document.results
    points = table[["subset", "p", "y", "count"]].assign(place=slice_names(table, "bin"))
    points["run"] = table["run"].map(lambda run: str(document.name(run)))
    points["label"] = (points["run"] + ", " + points["place"]).str.removesuffix(", ")
    unit = {"type": "quantitative", "scale": {"domain": [0, 1]}}
    colours = {"range": OTHERS} if points["label"].nunique() <= len(OTHERS) else {}
    key = {"title": None, "labelLimit": 400}
    encoding = {
        "x": unit | {"field": "p", "title": "Probability that the model gives"},
        "y": unit | {"field": "y", "title": "How often it is so"},
        "color": {"field": "label", "sort": None, "scale": colours, "legend": key},
    }
    size = {"field": "count", "type": "quantitative", "title": "Sentences"}
    ends = {"x": {"datum": 0}, "y": {"datum": 0}, "x2": {"datum": 1}, "y2": {"datum": 1}}
    layers = [
        {"mark": {"type": "line", "opacity": 0.5}, "encoding": encoding},
        {"mark": "circle", "encoding": encoding | {"size": size}},
        {"mark": {"type": "rule", "color": GREY, "strokeWidth": 0.5}, "encoding": ends},
    ]
    for subset, rows in points.groupby("subset", sort=False):
        data = {"values": rows.to_dict("records")}
        title = f"Reliability, {subset} subset"
        yield {"title": title, "data": data, "layer": layers, "width": 260, "height": 260}
