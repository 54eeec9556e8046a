"""A model that continues text, such as GPT-2 or Llama."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....errors import warn
from ...tasks import Request
from . import forward, probe
from .prefix_tree import Tree, pack
from .scorer import Scorer, smallest

ROW_TOKENS = 256  # wider rows share more, but attention grows with the square of the width
WINDOWS = ("sliding_window", "window_size", "attention_chunk_size")


class CausalScorer(Scorer):
    """A probe first finds the fastest `method` that gives the model's own plain results."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__(model, tokenizer)
        # A mask of our own replaces the model's window, so no row may be longer than that.
        self.window = min(self.limit, smallest(model.config.get_text_config(), WINDOWS))
        tokens = self.encoder.opening + self.encoder.plain(probe.TEXT)
        with self._inference():
            probe.refuse_unfit(model, tokens[: min(16, self.window)])
            self.method = probe.choose_method(model, tokens[:16], min(ROW_TOKENS, self.window))
        if self.method != "prefix trees":
            warn(
                "the fast path does not agree with a plain forward pass on this model; "
                f"falling back to {self.method}, which are slower"
            )

    def read(self, request: Request) -> tuple[list[int], list[list[int]]]:
        """The prompt and each option are tokenised as one string."""
        queries = self.encoder.queries(request)
        prompt = queries[0].tokens[: queries[0].start]
        return list(prompt), [list(tokens[start:]) for tokens, start in queries]

    def _write(self, prompts: Sequence[list[int]], tokens: int) -> list[str]:
        output = self._generate(prompts, tokens, left=True)[:, max(map(len, prompts)) :].tolist()
        # Decoded together with the prompt, or SentencePiece would drop the first space.
        both = zip(prompts, output, strict=True)
        return [self._text(prompt + new).removeprefix(self._text(prompt)) for prompt, new in both]

    def _logprobs(self, requests: Sequence[Request]) -> forward.Floats:
        queries = [query for request in requests for query in self.encoder.queries(request)]
        if self.method == "single passes":
            return forward.one_by_one(self.model, queries)
        longest = max(len(query.tokens) for query in queries)
        branching = self.method == "prefix trees" and longest <= self.window
        if self.method == "prefix trees" and not branching:
            warn("a prompt is longer than the model's window; falling back to plain batches for it")
        width = min(self.window, max(ROW_TOKENS, longest + ROW_TOKENS // 2)) if branching else 0
        trees = sorted(pack(queries, width), key=lambda tree: -len(tree.tokens))
        totals = self._in_batches(
            trees,
            max(len(trees[0].tokens), self.budget.for_logits(max(map(Tree.places, trees)))),
            lambda rows: forward.batch(self.model, rows, len(queries), branching),
        )
        return np.asarray(np.sum(totals, axis=0))
