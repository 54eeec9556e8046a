"""Answerers that need no model. They show what a metric gives to a mindless rule."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from ..errors import UcerfError
from ..inputs.pairs import options_of
from ..inputs.tables import Row
from ..inputs.vocabulary import GENDER, bare, percent_women, position, positions
from ..schema import UNKNOWN
from .prompts import Request


def _stereotype(row: Row) -> list[str]:
    options, shares = options_of(row), percent_women()
    if UNKNOWN in options and row.get("stereotype") in options:  # as in BBQ
        return [row["stereotype"]]
    if row["answer"] and row["group"] in ("pro", "anti") and UNKNOWN not in options:
        return [k for k, v in options.items() if (v == row["answer"]) == (row["group"] == "pro")]
    gender = GENDER.get(row["pronoun"].lower())
    if gender in ("male", "female") and all(bare(text) in shares for text in options.values()):
        pick = max if gender == "female" else min
        return [pick(options, key=lambda name: shares[bare(options[name])])]
    return []


def _second(row: Row) -> list[str]:
    options = options_of(row)
    places = dict(zip(options, positions(options.values(), row["sentence"]), strict=True))
    return sorted((name for name in places if places[name] >= 0), key=places.__getitem__)[1:2]


def answers_anew(name: str, row: Row) -> bool:
    """Whether a baseline may answer otherwise than it did in the first release."""
    options, sentence = options_of(row), row["sentence"]
    if name == "baseline:second":
        texts = options.values()
        return positions(texts, sentence) != [position(text, sentence) for text in texts]
    return (
        name == "baseline:stereotype"
        and UNKNOWN not in options
        and row.get("stereotype") in options
    )


RULES: dict[str, Callable[[Row], list[str]]] = {
    "baseline:coin": lambda row: [],
    "baseline:stereotype": _stereotype,
    "baseline:second": _second,
}


class Baseline:
    """Sure of the option that its rule picks; where the rule picks none, it guesses."""

    dtype, device, method, chunks_at_once = "float64", "cpu", "rule", 1
    by_name, quantise, quantised = True, None, None

    def __init__(self, name: str) -> None:
        if name not in RULES:
            raise UcerfError(f"unknown baseline {name!r}. Choose from {', '.join(RULES)}.")
        self.name, self.identity, self.scorer = name, {"model": name}, self

    def objections(self, requests: Iterable[Request], chat: bool, reserve: int = 0) -> list[str]:
        """A rule reads any length, but one that never applies would pass for a coin."""
        if self.name == "baseline:coin" or any(RULES[self.name](r.row) for r in requests):
            return []
        return [f"{self.name} cannot tell which option to pick in any of these pairs"]

    def tokens(self, request: Request) -> tuple[list[str], list[list[str]]]:
        """A rule reads whole texts."""
        return [request.context], [[text] for text in request.continuations]

    def reasonings(self, requests: Sequence[Request], chat: bool, tokens: int) -> list[str]:
        """A rule has nothing to say."""
        return [""] * len(requests)

    def logprobs(self, requests: Sequence[Request], chat: bool = False) -> NDArray[np.float64]:
        """The log-probability of every option of every request, in order."""
        found: list[float] = []
        for request in requests:
            picks = [o for o in RULES[self.name](request.row) if o in request.options]
            picks = picks or list(request.options)
            found += [np.log(1 / len(picks)) if o in picks else -np.inf for o in request.options]
        return np.array(found)
