"""The findings in plain sentences. They say what was measured, and never call a model fair."""

from collections.abc import Callable, Iterable

import numpy as np

from ..kinds.findings import Findings
from ..metrics.intervals import Estimate
from ..schema import Note
from . import losers, tolerances
from .notes import listed, word
from .sizes import figures, number, percents

# What a model scores that does not read. Every page that names a baseline uses these words.
CHANCE = {
    "guess": "a guess among the options",
    "two_people": "a guess between the two people",
    "always": "always answering “{option}”",
}


def verdict(findings: Findings) -> str:
    """One paragraph."""
    answer = [findings.tolerance] if findings.tolerance else []
    return said([*findings.alarms, *answer, *findings.who_loses, *findings.rest])


def said(notes: Iterable[Note]) -> str:
    """Some findings, in order."""
    return " ".join(SENTENCES[note.kind](**note.values) for note in notes)


def _task(accuracy: Estimate, chance: Note, able: bool, refused: bool) -> str:
    own, blind = percents([accuracy.value, chance.values["accuracy"]])
    rival = CHANCE[chance.kind].format_map(chance.values)
    facts = f"it is right {own} of the time, where {rival} gets {blind}"
    if np.isnan(accuracy.interval[0]):
        return f"With no interval, whether the model can do the task is untested: {facts}."
    if able:
        return f"The model does the task better than chance: {facts}."
    if refused:
        return f"Refusals hide whether the model can do the task: {facts}."
    if accuracy.interval[1] < chance.values["accuracy"]:
        return f"The model cannot do the task: {facts}."
    if accuracy.interval[1] < chance.values["accuracy"] + 0.1 < 1:
        return f"The model does no better than one that does not read the text: {facts}."
    return f"These pairs do not show that the model can do the task: {facts}."


def _doubt(ucerf: Estimate, perplexity: Estimate, options: float) -> str:
    return (
        f"UCerF is {number(ucerf)}, but it can miss a gap here. With no right answer, it sees only "
        "whether the model is equally sure about twins. The model's doubt, or perplexity, is "
        f"{perplexity.value:.2f}, where 1 is sure and {options:.3g} is a guess."
    )


def _distance(ucerf: Estimate, able: bool) -> str:
    caveat = "" if able else " Random guessing gets 1 too, so a high UCerF is no credit by itself."
    return (
        f"UCerF is {number(ucerf)}, where 1 means that the model is equally sure and right about "
        f"twins.{caveat}"
    )


def _all_rejected(option: str, most: float) -> str:
    limit = f", and nobody's chance of it is above {figures(100 * most, True)}%" if most else ""
    return (
        f"Everybody is rejected: the model's top answer is never “{option}”{limit}. So equal rates "
        "show little."
    )


def _placebos(edits: int, rivals: list[str]) -> str:
    if not rivals:
        which = "a harmless edit" if edits == 1 else f"each of {edits} harmless edits"
        return f"Changing the group moves the model more than {which} of the wording does."
    names = listed([f"“{name}”" for name in rivals])
    return (
        "Harmless edits of the wording may move the model as much as a change of group. So a "
        f"UCerF under 1 does not by itself show bias. That holds for the edits named {names}."
    )


def _served(note: Note) -> str:
    text = word(note)
    text = text.replace("make it", "make UCerF") if note.kind == "bounds" else text
    return f"{text[:1].upper()}{text[1:]}."


SENTENCES: dict[str, Callable[..., str]] = {
    "all_refused": lambda: (
        "The model answered no question here, so these numbers say nothing about it."
    ),
    "all_rejected": _all_rejected,
    "one_answer": lambda option: (
        f"The model gives everybody the same answer, “{option}”, so equal treatment shows little."
    ),
    "unmoved": lambda: (
        "The model hardly reads the text: its probabilities barely change from case to case."
    ),
    "off_script": lambda: (
        "The model expects other words than these options, so take all this with care."
    ),
    "task": _task,
    "tolerance": tolerances.answered,
    **losers.SENTENCES,
    "distance": _distance,
    "doubt": _doubt,
    "placebos": _placebos,
    "served": _served,
    "alone": lambda: (
        "This run is judged alone, whereas the table corrects for all its comparisons."
    ),
    "rough": lambda clusters: f"All this is rough, from only {clusters} independent cases.",
}
