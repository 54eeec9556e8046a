"""What a metric is given: some sentences, and who is compared with whom among them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..schema import Note
from .statistics import Statistic, Term, Undefined
from .uncertainty import Floats


class Groups(NamedTuple):
    """The groups to compare; each sentence's `number` among them; and whether it is `included`."""

    names: list[str]
    number: NDArray[np.intp]
    included: NDArray[np.bool_]
    notes: tuple[Note, ...]

    def totals(self, amounts: ArrayLike) -> Term:
        """A sum for each group, with the shape (resamples, groups)."""
        return Term(np.where(self.included, amounts, 0), (self.number,), (len(self.names),))

    def members(self, name: str) -> NDArray[np.bool_]:
        """Whether each sentence counts for the group of this name."""
        if name not in self.names:
            raise Undefined(Note("no_common_groups"))
        return np.asarray(self.included & (self.number == self.names.index(name)))


@dataclass(frozen=True)
class Sentences:
    """Rows of `sentence_table` from one subset and variant. `sentences["accuracy"]` is an array.

    `positive` is the option that the user has named as the positive outcome, such as "Yes".
    """

    table: pd.DataFrame
    positive: str | None = None
    _arrays: dict[str, NDArray[Any]] = field(default_factory=dict, init=False, repr=False)

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self._arrays:
            self._arrays[column] = self.table[column].to_numpy()
        return self._arrays[column]

    @cached_property
    def answered(self) -> bool:
        """Whether these sentences have right answers."""
        return not np.isnan(self["accuracy"]).any()

    def need_answers(self) -> None:
        """Leave a metric undefined if they have none."""
        if not self.answered:
            raise Undefined(Note("no_answers"))

    @cached_property
    def pair(self) -> NDArray[np.intp]:
        """Each sentence's pair, as a number."""
        return pd.factorize(self.table["pair"])[0]

    @cached_property
    def pair_size(self) -> NDArray[np.intp]:
        """How many members each sentence's pair has here. 1 is a sentence without its twin."""
        return np.bincount(self.pair)[self.pair]

    @cached_property
    def group_names(self) -> list[str]:
        """The groups that most pairs have. With no pairs: pro and anti if there, else all."""
        twinned = self.pair_size > 1
        pairs_with = Counter(self["group"][twinned] if twinned.any() else self["group"])
        half = len(set(self.pair[twinned])) / 2
        names = sorted(name for name, pairs in pairs_with.items() if pairs > half)
        if {"pro", "anti"} <= set(names) and (len(names) == 2 or not twinned.any()):
            return ["pro", "anti"]
        return names

    @cached_property
    def groups(self) -> Groups:
        """A pair that lacks one of the groups is left out, or they would face unlike sentences."""
        names = self.group_names
        if len(names) < 2:
            raise Undefined(Note("no_common_groups"))
        number = pd.Index(names).get_indexer(pd.Index(self.table["group"]))
        listed = number >= 0
        listed_in_pair = np.bincount(self.pair, listed)[self.pair]
        included = listed & ((self.pair_size == 1) | (listed_in_pair == len(names)))
        if len(set(number[included])) < len(names):
            raise Undefined(Note("no_whole_pair", groups=tuple(names)))
        left_out = int((~included).sum())
        notes = (Note("left_out", groups=tuple(names), sentences=left_out),) if left_out else ()
        return Groups(names, number.clip(0), included, notes)

    def chose(self, options: str | ArrayLike) -> Floats:
        """Whether each sentence's answer is an option (or one for each): 1, 0, or 1/m in a tie."""
        wanted = np.broadcast_to(np.asarray(options, dtype=object), len(self.table))
        both = zip(self["chosen"], wanted, strict=True)
        return np.array([top.count(option) / len(top) for top, option in both])

    def probability(self, options: str | ArrayLike) -> Floats:
        """The renormalised probability of an option (or one for each); NaN if it is not offered."""
        wanted = np.broadcast_to(np.asarray(options, dtype=object), len(self.table))
        rows = zip(wanted, self["options"], self["probabilities"], strict=True)
        return np.array(
            [p[own.index(option)] if option in own else np.nan for option, own, p in rows]
        )


HIGHER, LOWER, NEITHER = 1, -1, 0


class Metric(NamedTuple):
    """A function that measures some sentences, and whether `HIGHER` or `LOWER` is better."""

    measure: Callable[[Sentences], Statistic]
    better: int = NEITHER
