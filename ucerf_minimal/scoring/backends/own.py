"""A user's own back end: an object with the `Backend` protocol, or a plain function."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...errors import UcerfError
from ...inputs.scores import ROUNDING
from ...metrics.uncertainty import Floats
from ..tasks import Request
from .protocol import Backend, Model, Writes


class OwnModel(Model):
    """A function is called as `function(prompt, options)`, and gives a number for each option."""

    def __init__(self, own: Any) -> None:
        self.own = own
        self.name = getattr(own, "name", None) or getattr(own, "__name__", type(own).__name__)

    @property
    def identity(self) -> dict[str, Any]:
        """What the user has stated, since code does not show what it will answer."""
        stated = getattr(self.own, "identity", None)
        return {"model": dict(stated) if isinstance(stated, Mapping) else stated}

    def identity_in(self, chat: bool, stored: bool) -> dict[str, Any]:
        """Refuse what a function cannot do."""
        if chat and not isinstance(self.own, Backend):
            raise UcerfError("a function gets the prompt as it is. Wrap it for a chat yourself.")
        if stored and not self.identity["model"]:
            raise UcerfError(
                "to keep or resume a run, your model needs an identity that changes whenever its "
                f'scores could. Give it one: {self.name}.identity = "my model, version 1"'
            )
        return self.identity

    def logprobs(self, requests: Sequence[Request]) -> Floats:
        """Its answers, once they are known to be log-probabilities, one for each option."""
        sizes = [len(request.continuations) for request in requests]
        answers: Any
        if isinstance(self.own, Backend):
            answers = list(self.own.logprobs(requests))  # type: ignore[arg-type]
            if np.ndim(answers[:1]) == 1:  # all in one row
                answers = np.split(answers, np.cumsum(sizes)[:-1])
        else:
            answers = [self.own(own.context, list(own.continuations)) for own in requests]
        if len(answers) != len(requests):
            raise UcerfError(f"{self.name} answered {len(answers)} of {len(requests)} requests")
        return np.concatenate(
            [self._checked(*both) for both in zip(requests, answers, strict=True)]
        )

    def reasonings(self, requests: Sequence[Request], tokens: int) -> list[str]:
        """Its own text, if it can write."""
        if isinstance(self.own, Writes):
            return self.own.reasonings(requests, tokens)
        return super().reasonings(requests, tokens)

    def _checked(self, request: Request, answer: Any) -> Floats:
        try:
            numbers = np.asarray(answer, dtype=float)
        except (TypeError, ValueError):
            numbers = np.array([])
        valid = numbers.shape == (len(request.continuations),) and (numbers <= ROUNDING).all()
        if not (valid and np.isfinite(numbers).any()):
            raise UcerfError(
                f"{request.place}: {self.name} gave {answer!r}. It must give a log-probability, "
                f"0 or less, for each of {list(request.continuations)}."
            )
        return numbers
