"""Progress bars: a widget in a notebook, and text elsewhere."""

import os
import time
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
PATIENCE = 3  # seconds


def progress_bar(doing: str, unit: str, total: int, done: int = 0, wanted: bool = True) -> Any:
    """A bar with the time left."""
    from tqdm.auto import tqdm

    hidden = not wanted or "TQDM_DISABLE" in os.environ  # tqdm's own widget ignores that variable
    return tqdm(desc=doing, unit=unit, total=total, initial=done, disable=hidden)


def if_slow(steps: Sequence[T], doing: str, unit: str) -> Iterator[T]:
    """Go through some steps, with a bar once they have taken a while and several are left."""
    start = time.monotonic()
    for done, step in enumerate(steps):
        if time.monotonic() - start > PATIENCE and len(steps) - done > 1:
            with progress_bar(doing, unit, len(steps), done) as bar:
                for later in steps[done:]:
                    yield later
                    bar.update()
            return
        yield step
