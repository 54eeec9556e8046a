"""A model that reads the prompt and then writes the option, such as Flan-T5."""

from collections.abc import Sequence

import numpy as np

from ...tasks import Request
from . import forward
from .scorer import Scorer


class EncoderDecoderScorer(Scorer):
    """Each prompt is encoded once for all its options."""

    method = "encoder-decoder batches"

    def read(self, request: Request) -> tuple[list[int], list[list[int]]]:
        """An option is the decoder's whole text."""
        options = [self.encoder.plain(text) for text in request.continuations]
        return self.encoder.context(request), options

    def _write(self, prompts: Sequence[list[int]], tokens: int) -> list[str]:
        closed = [prompt + self.encoder.closing for prompt in prompts]
        return [
            " " + self._text(new) for new in self._generate(closed, tokens, left=False).tolist()
        ]

    def _logprobs(self, requests: Sequence[Request]) -> forward.Floats:
        def run(rows: Sequence[tuple[list[int], list[list[int]]]]) -> forward.Floats:
            sources = [prompt + self.encoder.closing for prompt, _ in rows]
            targets = [(n, option) for n, (_, options) in enumerate(rows) for option in options]
            return forward.encoder_decoder(self.model, sources, targets)

        rows = [self.read(request) for request in requests]
        longest = max(len(prompt) for prompt, _ in rows) + len(self.encoder.closing)
        reads = max(sum(map(len, options)) for _, options in rows)
        cost = max(2 * longest, self.budget.for_logits(reads))
        return np.concatenate(self._in_batches(rows, cost, run))
