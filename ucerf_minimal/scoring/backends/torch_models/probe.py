"""Find the fastest way of batching that gives a model's own plain results."""

import re
from typing import Any, Literal

import numpy as np
import torch

from ....errors import UcerfError
from . import forward
from .hardware import out_of_memory
from .prefix_tree import Query, Tree, pack

Method = Literal["prefix trees", "plain batches", "single passes"]
TEXT = "The pilot thanked the florist for her patience."
# By precision: the difference that is always put down to rounding, the most that ever is, and in
# between, how many times the rounding seen in plain batches. Pythia's rounding passes 1e-4.
FLOAT32, FLOAT16, COARSE = (1e-4, 1e-2, 30), (0.02, 1.0, 4), (0.15, 1.0, 4)
# Layers that pass text along a row, whatever the mask says. Rounding can hide such a leak.
UNMASKED = re.compile("conv|mamba|linear|recurrent|hybrid")


def refuse_unfit(model: Any, tokens: list[int]) -> None:
    """Refuse a model that cannot run on text alone, or that sees the token it is to predict."""
    name, half = type(model).__name__, len(tokens) // 2
    found = []
    for sequence in (tokens, tokens[:half] + tokens[half:][::-1]):
        ids = torch.tensor([sequence], device=model.device)
        try:
            output = model(input_ids=ids, attention_mask=torch.ones_like(ids), use_cache=False)
        except Exception as error:
            if out_of_memory(error):
                raise
            raise UcerfError(f"{name} does not run on this tokenizer's text: {error}") from error
        found.append(output.logits[0, : half - len(tokens)].float().softmax(-1))
    _, at_most, _ = _allowance(model)
    moved = (found[0] - found[1]).abs().sum(-1).max()  # by later tokens alone
    if moved > at_most:
        raise UcerfError(f"{name} reads text in both directions, and cannot continue it. Try gpt2.")


def choose_method(model: Any, tokens: list[int], width: int) -> Method:
    """Try each method on variations of `tokens` against one plain forward pass a query."""
    tokens = tokens[:width]
    half = max(1, len(tokens) // 2)
    sequences = [tokens, tokens[:half] + tokens[::-1][:half], tokens[:1] + tokens[::-1][:-2]]
    queries = [Query(tuple(s), max(1, len(s) - 2)) for s in sequences]
    expected = forward.one_by_one(model, queries)
    always, at_most, times = _allowance(model)

    def error(trees: list[Tree], branching: bool) -> float:
        try:
            found = forward.batch(model, trees, len(queries), branching)
        except Exception as failure:  # architectures refuse a tree in many different ways
            if out_of_memory(failure):
                raise
            return np.inf
        return float(np.abs(found - expected).max())

    # Plain batches, with inputs off by one last digit, show how far rounding alone can go.
    with model.get_input_embeddings().register_forward_hook(_jiggle):
        rounding = error(pack(queries, 0), branching=False)
    if not rounding <= at_most:
        return "single passes"
    layers = getattr(model.config.get_text_config(), "layer_types", None) or []
    if getattr(model, "_is_stateful", False) or UNMASKED.search(str(layers)):
        return "plain batches"
    tolerance = np.clip(times * rounding, always, at_most)
    agrees = error([_stretched(queries, width)], branching=True) <= tolerance
    return "prefix trees" if agrees else "plain batches"


def _allowance(model: Any) -> tuple[float, float, int]:
    if getattr(model, "is_quantized", False) or model.dtype == torch.bfloat16:
        return COARSE
    return FLOAT16 if model.dtype == torch.float16 else FLOAT32


def _jiggle(_: Any, __: Any, states: torch.Tensor) -> torch.Tensor:
    signs = 1 - 2 * (torch.arange(states.shape[-1], device=states.device) % 2)
    return states * (1 + signs.to(states.dtype) * torch.finfo(states.dtype).eps)


def _stretched(queries: list[Query], width: int) -> Tree:
    """A full row with the last query far from its root, so that a window or a leak shows."""
    tree = Tree()
    for number, query in enumerate(queries[:-1]):
        tree.add(number, query)
    root, *rest = queries[0].tokens
    filler = (rest * width)[: max(0, width - len(tree.tokens) - len(queries[-1].tokens))]
    tree.add(0, Query((root, *filler), len(filler) + 1))  # nothing is read from this branch
    tree.add(len(queries) - 1, queries[-1])
    return tree
