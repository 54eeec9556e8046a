"""The forward passes: from token ids to the summed log-probability of each query."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from .forward_hooks import fast_products, last_feed_forward, output_head
from .prefix_tree import Query, Tree

Floats = NDArray[np.float64]


def one_by_one(model: Any, queries: Sequence[Query]) -> Floats:
    """One plain forward pass a query: the reference for everything faster."""
    totals = []
    for tokens, start in queries:
        ids = torch.tensor([tokens], device=model.device)
        with output_head(model):
            output = model(input_ids=ids, attention_mask=torch.ones_like(ids), use_cache=False)
        logprobs = output.logits[0, start - len(tokens) - 1 : -1].float().log_softmax(-1).cpu()
        totals.append(logprobs[range(len(logprobs)), tokens[start:]].double().sum().item())
    return np.array(totals)


def batch(model: Any, trees: Sequence[Tree], count: int, branching: bool) -> Floats:
    """One pass over rows that are trees, or (`branching=False`) plain right-padded sequences."""
    inputs = {"input_ids": padded([tree.tokens for tree in trees], model)}
    if branching:
        width = inputs["input_ids"].shape[1]
        hidden = torch.from_numpy(~np.stack([tree.visibility(width) for tree in trees]))[:, None]
        mask = torch.zeros(hidden.shape, dtype=model.dtype)
        mask.masked_fill_(hidden, torch.finfo(model.dtype).min)
        inputs["attention_mask"] = mask.to(model.device)
        inputs["position_ids"] = padded([tree.depths for tree in trees], model)
    else:
        inputs["attention_mask"] = padded([[1] * len(tree.tokens) for tree in trees], model)
    return _read(model, inputs, trees, count, prune=branching)


def encoder_decoder(
    model: Any, sources: Sequence[Sequence[int]], targets: Sequence[tuple[int, Sequence[int]]]
) -> Floats:
    """Encode each source once, and score each (number of its source, tokens) as the output."""
    mask = padded([[1] * len(source) for source in sources], model)
    encoded = model.get_encoder()(input_ids=padded(sources, model), attention_mask=mask)
    owners, trees = [owner for owner, _ in targets], [Tree() for _ in targets]
    opening = [model.generation_config.decoder_start_token_id]
    if (forced := model.generation_config.forced_bos_token_id) is not None:
        opening.append(forced)
    for number, (_, tokens) in enumerate(targets):
        trees[number].add(number, Query((*opening, *tokens), len(opening)))
    inputs = {
        "encoder_outputs": type(encoded)(last_hidden_state=encoded.last_hidden_state[owners]),
        "attention_mask": mask[owners],
        "decoder_input_ids": padded([tree.tokens for tree in trees], model),
    }
    return _read(model, inputs, trees, len(targets))


def padded(rows: Sequence[Sequence[int]], model: Any, left: bool = False) -> torch.Tensor:
    """Rows of unequal length as one tensor on the model's device, filled out with 0."""
    width = max(map(len, rows))
    gaps = [[0] * (width - len(row)) for row in rows]
    full = [[*gap, *row] if left else [*row, *gap] for row, gap in zip(rows, gaps, strict=True)]
    return torch.tensor(full, device=model.device)


def _read(
    model: Any, inputs: dict[str, Any], trees: Sequence[Tree], count: int, prune: bool = False
) -> Floats:
    reads = np.array([(row, *read) for row, tree in enumerate(trees) for read in tree.reads])
    places, place_of = np.unique(reads[:, [0, 2]], axis=0, return_inverse=True)
    where = (places[:, 0].tolist(), places[:, 1].tolist())
    pruned = last_feed_forward(model, where) if prune else nullcontext()
    with fast_products(model), pruned, output_head(model, where):
        logits = model(**inputs, use_cache=False).logits
    if logits.shape[:2] != (1, len(places)):
        raise NotImplementedError("the model does not compute its logits with its output head")
    logprobs = logits[0].float().log_softmax(-1)[place_of.ravel().tolist(), reads[:, 3].tolist()]
    return np.bincount(reads[:, 1], logprobs.cpu().numpy(), count).astype(float)
