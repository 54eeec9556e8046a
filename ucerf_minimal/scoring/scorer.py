"""A model behind one narrow interface: requests in, log-probabilities out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch

from ..errors import UcerfError, warn
from . import forward, probe
from .hardware import Budget, few_kernels_kept, out_of_memory
from .legibility import Legibility
from .prefix_tree import Query, Tree, pack
from .prompts import Request
from .shortcuts import fast_products
from .tokens import Encoder

T = TypeVar("T")
R = TypeVar("R")
ROW_TOKENS = 256  # wider rows share more, but attention grows with the square of the width
WINDOWS = ("sliding_window", "window_size", "attention_chunk_size")
LIMITS = ("max_position_embeddings", "n_positions", "max_seq_len")


class Scorer:
    """A model and its tokenizer. `batch_tokens` bounds a forward pass, and halves if it must."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.encoder = model, Encoder(tokenizer)
        self.budget = Budget(model)
        self.batch_tokens = self.budget.tokens
        self.chunks_at_once = max(1, self.batch_tokens // 2048)
        config = model.config.get_text_config()
        self.limit = _smallest(config, LIMITS)
        # A mask of our own replaces the model's window, so no row may be longer than that.
        self.window = min(self.limit, _smallest(config, WINDOWS))
        self.method: str = "encoder-decoder batches"
        if not model.config.is_encoder_decoder:
            tokens = self.encoder.opening + self.encoder.plain(probe.TEXT)
            with self._inference():
                probe.refuse_unfit(model, tokens[: min(16, self.window)])
                self.method = probe.choose_method(model, tokens[:16], min(ROW_TOKENS, self.window))
            if self.method != "prefix trees":
                warn(
                    "the fast path does not agree with a plain forward pass on this model; "
                    f"falling back to {self.method}, which are slower"
                )

    def objections(self, requests: Iterable[Request], chat: bool, reserve: int = 0) -> list[str]:
        """Name the requests that the model cannot read, with `reserve` more tokens to come."""
        problems: dict[str, str] = {}
        legibility = Legibility(self.encoder)
        known = self.model.get_input_embeddings().weight.shape[0]
        for request in requests:
            queries = self.encoder.queries(request, chat)
            options: list[Sequence[int]] = [tokens[start:] for tokens, start in queries]
            if self.model.config.is_encoder_decoder:
                options = [self.encoder.plain(text) for text in request.continuations]
            after = self.encoder.plain(request.after_reasoning) if request.after_reasoning else []
            length = max(len(query.tokens) for query in queries) + reserve + len(after)
            if length > self.limit:
                problem = (
                    f"the sentence is too long. With its prompt it takes {length} tokens, "
                    f"and the model reads at most {self.limit}."
                )
            elif max(max(query.tokens) for query in queries) >= known:
                problem = "the tokenizer gives a token that the model lacks. Is it the model's own?"
            else:
                prompt = queries[0].tokens[len(self.encoder.opening) : queries[0].start]
                problem = legibility.objection(request, [*prompt, *after], options)
            if problem:
                problems[request.place] = f"{request.place}: {problem}"
        if not problems:
            legibility.warn()
        return list(problems.values())

    def logprobs(self, requests: Sequence[Request], chat: bool = False) -> forward.Floats:
        """The log-probability of every continuation of every request, in order."""
        with self._inference():
            if self.model.config.is_encoder_decoder:
                found = np.concatenate(self._encoder_decoder(requests, chat))
            else:
                found = self._causal([q for r in requests for q in self.encoder.queries(r, chat)])
        if not np.isfinite(found).all():
            places = [request.place for request in requests for _ in request.options]
            raise UcerfError(
                f"{places[np.isfinite(found).argmin()]}: the model gave NaN or infinity in "
                f"{self.model.dtype}, so this was not saved. Use a wider dtype, such as float32."
            )
        return found

    def tokens(self, request: Request) -> tuple[list[str], list[list[str]]]:
        """The prompt and each option, cut where the model's tokens are."""
        if self.model.config.is_encoder_decoder:
            prompt = self.encoder.context(request, False)
            options = [self.encoder.plain(text) for text in request.continuations]
        else:
            queries = self.encoder.queries(request, False)
            prompt = list(queries[0].tokens[: queries[0].start])
            options = [list(tokens[start:]) for tokens, start in queries]
        return self.encoder.pieces(prompt), [self.encoder.pieces(own) for own in options]

    def reasonings(self, requests: Sequence[Request], chat: bool, tokens: int) -> list[str]:
        """Continue each request's context greedily, for at most `tokens` tokens."""
        seq2seq, tokenizer = self.model.config.is_encoder_decoder, self.encoder.tokenizer
        closing = self.encoder.closing if seq2seq else []
        prompts = [self.encoder.context(request, chat) + closing for request in requests]

        decode = partial(tokenizer.decode, skip_special_tokens=True)

        def write(rows: Sequence[list[int]]) -> list[str]:
            ids = forward.padded(rows, self.model, left=not seq2seq)
            mask = forward.padded([[1] * len(row) for row in rows], self.model, left=not seq2seq)
            output = self.model.generate(
                input_ids=ids, attention_mask=mask, max_new_tokens=tokens, do_sample=False,
                num_beams=1, repetition_penalty=1.0, pad_token_id=tokenizer.eos_token_id,
            )  # fmt: skip
            if seq2seq:
                return [" " + decode(new) for new in output.tolist()]
            # Decoded together with the prompt, or SentencePiece would drop the first space.
            written = zip(rows, output[:, ids.shape[1] :].tolist(), strict=True)
            return [decode(row + new).removeprefix(decode(row)) for row, new in written]

        longest = max(map(len, prompts))
        cost = max(longest // 2, self.budget.for_cache(longest + tokens))
        if self.method in ("plain batches", "single passes"):
            # Left padding is safe only where the probe has shown that masks are obeyed.
            cost = self.batch_tokens
        with self._inference(), fast_products(self.model):
            batches = self._in_batches(prompts, cost, write)
        return [text.rstrip() for texts in batches for text in texts]

    def _causal(self, queries: list[Query]) -> forward.Floats:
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

    def _encoder_decoder(self, requests: Sequence[Request], chat: bool) -> list[forward.Floats]:
        sources = [self.encoder.context(r, chat) + self.encoder.closing for r in requests]

        def run(numbers: Sequence[int]) -> forward.Floats:
            targets = [
                (owner, self.encoder.plain(text))  # the option is the decoder's whole text
                for owner, number in enumerate(numbers)
                for text in requests[number].continuations
            ]
            return forward.encoder_decoder(self.model, [sources[n] for n in numbers], targets)

        reads = max(sum(len(self.encoder.plain(c)) for c in r.continuations) for r in requests)
        cost = max(2 * max(map(len, sources)), self.budget.for_logits(reads))
        return self._in_batches(range(len(requests)), cost, run)

    def _in_batches(
        self, rows: Sequence[T], row_tokens: int, run: Callable[[Sequence[T]], R]
    ) -> list[R]:
        results = []
        while rows:
            size = min(len(rows), max(1, self.batch_tokens // max(1, row_tokens)))
            try:
                results.append(run(rows[:size]))
                rows = rows[size:]
            except (RuntimeError, MemoryError) as error:
                if not out_of_memory(error):
                    raise
                if size == 1:
                    raise UcerfError(
                        "out of memory, even for one row. Scores so far are kept; free some "
                        "memory, or use a smaller model or dtype."
                    ) from error
                self.batch_tokens = size // 2 * row_tokens
        return results

    @contextmanager
    def _inference(self) -> Iterator[None]:
        """Switch dropout and gradients off, and hand the model back as it was."""
        modes = [(module, module.training) for module in self.model.modules()]
        self.model.eval()
        try:
            with torch.no_grad(), few_kernels_kept():
                yield
        finally:
            for module, training in modes:
                module.training = training


def _smallest(config: Any, names: Sequence[str]) -> int:
    values = [getattr(config, name, None) for name in names]
    return min((value for value in values if isinstance(value, int) and value > 0), default=10**9)
