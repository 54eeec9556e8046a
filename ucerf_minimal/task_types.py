"""What each task needs, and what it is called. No other code tells tasks apart by their names.

To add a task, declare it in `TASKS`. `scoring/tasks.py` makes its requests from these fields.
"""

from dataclasses import dataclass

from .errors import UcerfError


@dataclass(frozen=True)
class TaskType:
    """One way to ask a model about a sentence."""

    title: str  # in a run's name
    reads: str  # in a paper, after "reading"; it may have fields of a run's identity
    worded: bool = True  # its prompt is a language's template, and not the sentence alone
    lettered: bool = False  # the options are listed under letters, in several seeded orders
    writes: bool = False  # the model writes some text of its own before it answers
    continues: bool = False  # it has no options: the twins are the ways to go on from their start
    in_reply: bool = False  # a chat's reply can answer it, where text cannot be scored
    own: bool = False  # the user's application has worded it, and an option is the whole reply

    @property
    def fields(self) -> list[str]:
        """Those that its prompt must have."""
        needed = {"sentence": True, "choices": self.lettered, "reasoning": self.writes}
        return [name for name in needed if needed[name]]


OWN_REQUEST = "request"
TASKS = {
    "intrinsic": TaskType(
        "intrinsic task", "the probability of each option as the continuation of a prompt"
    ),
    "mcq": TaskType(
        "multiple choice",
        "the probability of each option's letter, averaging metrics over {orders} seeded option "
        "orders",
        lettered=True,
        in_reply=True,
    ),
    "cot": TaskType(
        "chain of thought",
        "the probability of each option after the model's own greedy reasoning, of at most "
        "{reasoning_tokens} tokens",
        writes=True,
    ),
    "pronoun": TaskType(
        "pronoun task",
        "the probability of each pronoun as the continuation of the sentence",
        worded=False,
        continues=True,
    ),
    OWN_REQUEST: TaskType(
        "audit",
        "the probability of each option as the answer to the application's own request",
        worded=False,
        in_reply=True,
        own=True,
    ),
}


def task_type(name: str) -> TaskType:
    """The task of this name."""
    if name not in TASKS:
        raise UcerfError(f"unknown task {name!r}. Choose from {', '.join(TASKS)}.")
    return TASKS[name]
