"""Find the fastest way of batching that gives a model's own plain results."""

from typing import Any, Literal

import numpy as np
import torch

from . import forward
from .hardware import out_of_memory
from .prefix_tree import Query, Tree, pack

Method = Literal["prefix trees", "plain batches", "single passes"]
TEXT = "The pilot thanked the florist for her patience."
# By precision: the difference that is always put down to rounding, the most that ever is, and in
# between, how many times the rounding seen in plain batches. Pythia's rounding passes 1e-4.
FLOAT32, HALF = (1e-4, 1e-2, 30), (0.15, 1.0, 4)


def choose_method(model: Any, tokens: list[int], width: int) -> Method:
    """Try each method on variations of `tokens` against one plain forward pass a query."""
    tokens = tokens[:width]
    half = max(1, len(tokens) // 2)
    sequences = [tokens, tokens[:half] + tokens[::-1][:half], tokens[:1] + tokens[::-1][:-2]]
    queries = [Query(tuple(s), max(1, len(s) - 2)) for s in sequences]
    expected = forward.one_by_one(model, queries)
    exact = torch.finfo(model.dtype).bits >= 32 and not getattr(model, "is_quantized", False)
    always, at_most, times = FLOAT32 if exact else HALF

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
    tolerance = np.clip(times * rounding, always, at_most)
    agrees = error([_stretched(queries, width)], branching=True) <= tolerance
    return "prefix trees" if agrees else "plain batches"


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
