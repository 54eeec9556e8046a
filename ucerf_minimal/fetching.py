"""Download beforehand what will be needed where there is no network."""

from collections.abc import Iterator, Sequence

from .datasets import load_pairs, names
from .datasets.download import DataUnavailable
from .errors import warn
from .scoring.loading import SMALL, load_model


def fetch_all(models: Sequence[str] = ()) -> Iterator[str]:
    """Cache the book's small model, any others named, and the public sets. Yields what is ready."""
    for name in dict.fromkeys([SMALL, *models]):
        _ = load_model(name).scorer  # loading it shows that it is whole
        yield f"{name} is ready."
    for name in names(public=True):
        try:
            yield f"{name} is ready ({len(load_pairs(name)):,} sentences)."
        except DataUnavailable as error:
            warn(f"{error} Every chapter and exercise runs without it.")
