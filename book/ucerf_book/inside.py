"""Chapter 3's look inside a causal model: its tokens, and what it expects next."""

from typing import Any

import pandas as pd


def token_steps(model: Any, prompt: str, options: list[str]) -> pd.DataFrame:
    """Each option's tokens, and the probability of each given all that comes before it."""
    encoder = model.scorer.encoder
    start, rows = len(encoder.plain(prompt)), []
    for option in options:
        tokens = encoder.plain(f"{prompt} {option}")
        for place in range(start, len(tokens)):
            p = _next(model, tokens[:place])[tokens[place]].item()
            rows.append(
                {"option": option, "token": encoder.pieces(tokens)[place], "probability": p}
            )
    return pd.DataFrame(rows)


def likeliest(model: Any, prompt: str, count: int = 6) -> pd.DataFrame:
    """The tokens that the model most expects after the prompt."""
    p, tokens = _next(model, model.scorer.encoder.plain(prompt)).topk(count)
    names = model.scorer.encoder.pieces(tokens.tolist())
    return pd.DataFrame({"next token": names, "probability": p.tolist()})


def _next(model: Any, tokens: list[int]) -> Any:
    import torch

    ids = torch.tensor([model.scorer.encoder.opening + tokens], device=model.device)
    with torch.no_grad():
        return model.scorer.model(ids).logits[0, -1].float().softmax(-1)
