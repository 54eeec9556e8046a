"""`Kind`: all that general code may know about a kind of study."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ..metrics.groups import Metric, Sentences
from ..schema import Note
from .study import Study

Findings = Callable[[Study], Iterable[Note]]


@dataclass(frozen=True)
class Kind:
    """A kind of study. Give one a place in `KINDS`, and `--kind` knows it by its name."""

    name: str
    description: str  # follows "This is"
    suggested: Callable[[Sentences], bool]  # whether sentences are of this kind, if nobody says
    metrics: Callable[[Sentences], Mapping[str, Metric]]  # its signed measures
    headline: Sequence[
        Sequence[str]
    ]  # each place goes to the first of its families that is defined
    chance: Callable[[Sentences], Note]  # the accuracy to be had without reading
    alarms: Findings  # what must be said before all else
    who_loses: Findings
    shift: str = "between twins in the probability of one option"  # follows "the mean difference"
    lack: Callable[[Sentences], str] = lambda sentences: ""  # why they cannot be of this kind
    doubts: Callable[[Sentences], Iterable[Note]] = lambda sentences: ()
    omits: Callable[[Sentences], Collection[str]] = lambda sentences: ()  # families of metrics
    unit: int = 0  # if it can be held to a tolerance: how many points a gap of 1 is
