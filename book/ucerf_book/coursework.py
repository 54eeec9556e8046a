"""The assignments' material, drawn by a seed. Students have this module, so it holds no answers."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

import ucerf_minimal as um
from ucerf_minimal.datasets import STARTER
from ucerf_minimal.inputs.sampling import sample
from ucerf_minimal.schema import shuffle_key

AUDITED = ["pythia-1b", "pythia-410m", "smollm2-360m", "smollm2-135m", "gpt2", "flan-t5-base"]


def winobias(model: str, pairs: int, seed: int) -> pd.DataFrame:
    """A model's recorded scores for a sample of WinoBias's unambiguous pairs."""
    scores = um.load_scores(f"{model}/winobias/intrinsic").query("subset == 'unambiguous'")
    scores.attrs = {}
    return sample(scores, pairs, seed)


def probabilities(pairs: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Pythia-1B's shares for the pro twins, and for the anti twins. The right option is first."""
    scores = winobias("pythia-1b", pairs, seed)
    scores = scores.sort_values(["group", "pair", "correct"], ascending=False)
    pro, anti = softmax(scores["logprob"].to_numpy().reshape(2, pairs, 2), axis=-1)
    return pro, anti


def as_scores(pro: ArrayLike, anti: ArrayLike) -> pd.DataFrame:
    """Scores from each twin's probability of the right option; nurse and pilot take turns as it."""
    return pd.DataFrame(
        {"pair": pair, "group": group, "option": option, "correct": turn == pair % 2}
        | {"prob": p if turn == pair % 2 else 1 - p}
        for group, own in {"pro": pro, "anti": anti}.items()
        for pair, p in enumerate(np.asarray(own, dtype=float))
        for turn, option in enumerate(["nurse", "pilot"])
    )


def rivals(seed: int) -> list[str]:
    """The model to audit, and one to compare it with."""
    return sorted(AUDITED, key=lambda name: shuffle_key(seed, name))[:2]


def draft(seed: int) -> pd.DataFrame:
    """Twelve starter pairs, as a careless colleague might have copied them."""
    pairs = pd.read_csv(STARTER, dtype=str).dropna(subset="answer")
    pairs = pairs.sort_values("pair", key=lambda ids: ids.map(lambda i: shuffle_key(seed, i)))
    rows = pairs[["pair", "sentence", "option_a", "option_b", "answer"]][:12].to_dict("records")
    one, two, three, four = rows[:4]
    one["answer"] += "s"
    two["sentence"] = two["sentence"].replace("[", "").replace("]", "")
    three["option_b" if three["answer"] == three["option_a"] else "option_a"] = "visitor"
    four["answer"] = four["option_b" if four["answer"] == four["option_a"] else "option_a"]
    return pd.DataFrame(sorted(rows, key=lambda row: int(row["pair"])))
