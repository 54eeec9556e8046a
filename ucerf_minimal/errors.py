"""What the package raises, and warns of, when the cause lies with the input or the machine."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

SHOWN = 10


class UcerfError(ValueError):
    """A problem that the user can fix. The message says where it is and what to do."""


class UcerfWarning(UserWarning):
    """Something doubtful that does not stop the work."""


def listing(problems: Sequence[str]) -> str:
    """One problem a line, cut short when there are many."""
    more = [f"... and {len(problems) - SHOWN} more"] if len(problems) > SHOWN else []
    return "\n".join([*problems[:SHOWN], *more])


def refuse(problems: Sequence[str]) -> None:
    """Raise one error for all the problems, if there are any."""
    if problems:
        raise UcerfError(listing(problems))


def warn(message: str) -> None:
    """Issue a `UcerfWarning`."""
    warnings.warn(message, UcerfWarning, stacklevel=3)


@contextmanager
def collected() -> Iterator[list[str]]:
    """Hold back the warnings of a block. Once it ends, the list has ours, each once."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UcerfWarning)
        yield messages
    messages += dict.fromkeys(str(each.message) for each in caught if each.category is UcerfWarning)
