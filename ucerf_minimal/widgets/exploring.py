"""The explorer: a run's main results, and its pairs from the least fair to the fairest."""

from html import escape
from typing import Any

import pandas as pd

from ..analysis.report import sample_note
from ..api.reports import Runs, deck, measured, named
from ..bias import evidence
from ..documents.cards import Deck
from ..documents.notes import word
from ..documents.page import HEADLINE, charts, parts, too_few
from ..inputs.twins import SUBSETS
from ..metrics.uncertainty import ESTIMATORS
from ..runs import recorded_runs
from .panel import Panel, Place, button, field, row

PAGE = 3  # pairs
FIRST = "pythia-1b/starter/intrinsic"


class Explorer(Panel):
    """Menus over some runs. Only a change of run or estimator measures anything anew."""

    def __init__(self, runs: Runs = ()) -> None:
        if isinstance(runs, list | tuple) and not runs:
            recorded = recorded_runs().query("task != 'pronoun'")["run"]
            runs = sorted(recorded, key=lambda name: name != FIRST)
        self.runs = named(runs)
        self.run = field("Dropdown", "Run", options=list(self.runs))
        self.subset = field("Dropdown", "Subset", "20em", options=SUBSETS)
        self.estimator = field("Dropdown", "Estimator", "20em", options=list(ESTIMATORS))
        self.order = field("Dropdown", "First", "20em", options=["the least fair", "the fairest"])
        self.search = field("Text", "Containing", "20em", continuous_update=False)
        self.back = button("Previous", lambda: self._turn(self.start - PAGE))
        self.on = button("Next", lambda: self._turn(self.start + PAGE))
        self.summary, self.pairs, self.start, self.doubts = Place(), Place(), 0, ""
        self.measured: tuple[Deck, pd.DataFrame] | None = None
        super().__init__(
            *(self.run, row(self.subset, self.estimator), self.summary),
            *(row(self.order, self.search, self.back, self.on), self.pairs),
        )
        self._measure()
        for menu in (self.run, self.estimator):
            menu.observe(lambda _: self._measure(), "value")
        self.subset.observe(lambda _: self._summarise(), "value")
        for control in (self.order, self.search):
            control.observe(lambda _: self._turn(0), "value")

    def still(self) -> str:
        """What the explorer opens on."""
        note = "In a running notebook, menus lead to every run and pair."
        views = self.summary.value + self.pairs.value
        return f"{parts().style()}<p><em>{escape(self.run.value)}. {note}</em></p>{views}"

    def _measure(self) -> None:
        self.measured = None
        self.pairs.show()
        with self.summary.showing("Measuring."):
            runs = {"This run": self.runs[self.run.value]}
            report = measured(runs, self.estimator.value, metrics=HEADLINE)
            results = evidence.results(report)
            if self.subset.value not in set(results["subset"]):
                self.subset.value = results["subset"].iloc[0]
            self.measured = deck(report.runs[0], report.sentences["This run"]), results
        if self.measured:
            self.doubts = self.summary.value  # the report's warnings stay above every subset
            self._summarise()

    def _summarise(self) -> None:
        if self.measured:
            pairs, results = self.measured
            results = results[results["subset"] == self.subset.value]
            html: list[Any] = ["<p>This run has no such pairs.</p>"]
            if len(results):
                size = word(sample_note(pairs.run))
                html = [f"<p>Pairs: {results['pairs'].iloc[0]:,}. {escape(size.capitalize())}</p>"]
                html += [*map(parts().intervals, charts(results))]
                html += map(parts().message, too_few(results))
            self.summary.show(self.doubts, *html)
            self._turn(0)

    def _turn(self, start: int) -> None:
        if self.measured:
            pairs = self.measured[0]
            with self.pairs.showing() as html:
                keys = pairs.least_fair(self.subset.value, self.search.value.strip())
                keys = keys[:: -1 if self.order.index else 1]
                self.start = start = max(0, min(start, len(keys) - 1))
                shown = keys[start : start + PAGE]
                self.back.disabled, self.on.disabled = start == 0, start + PAGE >= len(keys)
                place = f"{start + 1} to {start + len(shown)} of {len(keys):,}" if keys else "None"
                html += [f'<p class="quiet">{place}. {escape(pairs.credit)}</p>']
                html += [parts().card(pairs.card(*key)) for key in shown]
