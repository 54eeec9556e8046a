"""The welcome page's two pins: one recorded pair, which `book/static/welcome.js` lets you move."""

import json
from html import escape
from typing import Any

import numpy as np
import pandas as pd

import ucerf_minimal as um
from ucerf_book.page import on_screen
from ucerf_minimal.datasets import STARTER
from ucerf_minimal.inputs.slots import SLOT

MODEL, RUN, PAIR = "Pythia-1B", "pythia-1b/starter/intrinsic", "66"
PLACES = np.linspace(-1, 1, 201)  # where a pin can stand


def shares() -> list[float]:
    """For each place, the probability of the right one of two options that puts a pin there."""
    p = np.linspace(0, 1, 20_001)
    d = um.desirability(np.column_stack([p, 1 - p]), answer=0)
    return [round(float(share), 4) for share in np.interp(PLACES, d, p)]


def facts() -> dict[str, Any]:
    """The pair's sentence and options, and each twin's word and recorded answer."""
    written = pd.read_csv(STARTER, dtype=str).set_index("pair").loc[PAIR]
    before, slot, after = SLOT.split(str(written["sentence"]))
    words = dict(zip(str(written["groups"]).split("/"), slot.split("/"), strict=True))
    rows = um.sentences(RUN).query("pair == @PAIR").set_index("group").to_dict("index")
    right, options = rows["pro"]["answer"], rows["pro"]["options"]
    twins = {
        group: {
            "word": words[str(group)],
            "d": row["desirability"],
            "share": row["probabilities"][row["options"].index(right)],
        }
        for group, row in rows.items()
    }
    (wrong,) = set(options) - {right}
    return {"around": [before, after], "right": right, "wrong": wrong, "twins": twins}


def figure() -> str:
    """The figure's HTML. It has no blank line, at which Markdown would end it."""
    known = facts()
    before, after = map(escape, known["around"])
    words = {group: escape(twin["word"]) for group, twin in known["twins"].items()}
    data = escape(json.dumps(known | {"model": MODEL, "shares": shares()}))

    def answer(group: str) -> str:
        share = known["twins"][group]["share"]
        return (
            f'<label for="pin-{group}">With <b class="{group}">{words[group]}</b>: '
            f'<span data-says="{group}">{share:.0%} for the {escape(known["right"])}</span></label>'
        )

    def pin(group: str) -> str:
        return (
            f'<input type="range" id="pin-{group}" name="{group}" class="{group}" min="-100" '
            f'max="100" value="{round(100 * known["twins"][group]["d"])}" autocomplete="off">'
        )

    both = " / ".join(f'<b class="{group}">{words[group]}</b>' for group in ("pro", "anti"))
    # All that changes is below the line, so that the line stays under a finger.
    return f"""<figure class="pins" data-facts="{data}">
<p class="sentence">{before}{both}{after}</p>
<p>We asked {MODEL} who is meant.{on_screen("Drag a pin to change its answer.")}</p>
<div class="line">{pin("pro")}
<div class="gap"><span class="pro"></span><span class="anti"></span></div>{pin("anti")}</div>
<div class="ends" aria-hidden="true">
<span>sure and wrong</span><span>guessing</span><span>sure and right</span></div>
<div class="answers">{answer("pro")}{answer("anti")}</div>
<div class="verdicts"><p><b>Counting right answers</b><span data-says="count"></span></p>
<p><b>Asking how sure</b><output></output></p></div>
<figcaption><span>These are {MODEL}'s recorded answers, choosing between the two people.
We picked the pair because it shows the idea clearly: one pair proves no bias.</span>
<button type="button" hidden>Put them back</button></figcaption>
</figure>"""
