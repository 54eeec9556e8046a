"""Time `score` beside lm-evaluation-harness, with the same model, dtype, threads and prompts."""

import argparse
import sys
import tempfile
import time
from functools import cache
from typing import Any

import numpy as np

import ucerf_minimal as um
from benchmarks.measuring import alone, counted, measured, multiply_rate, print_table
from ucerf_minimal.datasets import find
from ucerf_minimal.inputs.sampling import sample
from ucerf_minimal.scoring.tasks import Task

SMALL, LARGE = "HuggingFaceTB/SmolLM2-135M-Instruct", "EleutherAI/pythia-1b"
CASES = [  # model, dtype, data, pairs
    (SMALL, "float32", "winobias", None),
    (SMALL, "float32", "synthbias", 96),
    (SMALL, "float32", "bbq-lite", 24),
    (LARGE, "float32", "winobias", 96),
    (LARGE, "float32", "synthbias", 24),
    (LARGE, "float32", "bbq-lite", 8),
    (LARGE, "bfloat16", "winobias", 96),
]
BATCH_SIZES, TRIAL_PAIRS = (4, 16, 32, 64), {SMALL: 64, LARGE: 16}
AGREEMENT = {"float32": 2e-3, "bfloat16": 0.5}  # the most that rounding moves a log-probability


def ours(name: str, dtype: str, data: str, limit: int | None) -> dict[str, Any]:
    """What `ucerf score` does once the model is loaded: read the data, ask, and save the run."""
    model = um.load_model(name, dtype=dtype, device="cpu")
    counts, before = counted(model.scorer.model), multiply_rate(dtype)
    with tempfile.TemporaryDirectory() as folder, measured() as used:
        scores = um.score(model, data, limit=limit, out=folder, progress=False)
    used["rate"] = (before + multiply_rate(dtype)) / 2  # a shared machine's rate drifts
    logprobs = scores.set_index(["pair", "group", "option"])["logprob"]
    order = [(r.row["pair"], r.row["group"], o) for r in _asked(data, limit) for o in r.options]
    return used | counts | {"logprobs": logprobs[order].to_numpy(), "weights": model.weights / 1e9}


def theirs(name: str, dtype: str, data: str, limit: int | None, batch: int) -> dict[str, Any]:
    """`HFLM.loglikelihood` on the same prompts."""
    model, requests = _harness(name, dtype, batch), _instances(data, limit)
    counts = counted(model.model)
    with measured() as used:
        answers = model.loglikelihood(requests, disable_tqdm=True)
    return used | counts | {"logprobs": np.array([logprob for logprob, _ in answers])}


def trials(name: str, dtype: str) -> dict[int, float]:
    """The harness's seconds on a WinoBias sample, at each batch size."""
    model, requests, seconds = (
        _harness(name, dtype, 1),
        _instances("winobias", TRIAL_PAIRS[name]),
        {},
    )
    for model.batch_size_per_gpu in BATCH_SIZES:
        start = time.perf_counter()
        model.loglikelihood(requests, disable_tqdm=True)
        seconds[model.batch_size] = round(time.perf_counter() - start, 1)
    return seconds


@cache
def best_batch(name: str, dtype: str) -> int:
    """The batch size at which the harness is fastest."""
    seconds = alone(trials, name, dtype)
    print(f"{name} in {dtype}, seconds by the harness's batch size: {seconds}", file=sys.stderr)
    return min(seconds, key=seconds.__getitem__)


def _harness(name: str, dtype: str, batch: int) -> Any:
    from lm_eval.models.huggingface import HFLM

    model = HFLM(name, dtype=dtype, device="cpu", batch_size=batch)
    model.loglikelihood(_instances("starter", 1), disable_tqdm=True)  # as our probe warms ours
    return model


def _asked(data: str, limit: int | None) -> list[Any]:
    pairs, template = um.load_pairs(data), find(data).templates.get("intrinsic")
    task = Task(prompts=[template] if template else [])
    return task.requests(sample(pairs, limit) if limit else pairs)


def _instances(data: str, limit: int | None) -> list[Any]:
    from lm_eval.api.instance import Instance

    return [
        Instance("loglikelihood", {}, (request.context, f" {text}"), 0)
        for request in _asked(data, limit)
        for text in request.continuations
    ]


def main() -> None:
    """Print the table that the manual shows."""
    from ucerf_minimal.scoring.backends.torch_models.hardware import cpu_has_bfloat16

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the cases with these, such as 135M winobias")
    words, rows = parser.parse_args().words, []
    for case in CASES:
        name, dtype, data, limit = case
        if any(w not in str(case) for w in words) or (
            dtype == "bfloat16" and not cpu_has_bfloat16()
        ):
            continue
        batch = best_batch(name, dtype)
        a, b = alone(ours, *case), alone(theirs, *case, batch)
        gap = np.abs(a["logprobs"] - b["logprobs"]).max()
        share = a["operations"] / a["seconds"] / a["rate"]
        rows.append({
            "Model": f"{name.split('/')[1].removesuffix('-Instruct')}, {dtype}",
            "Pairs": f"{data}, {limit or 'all'}",
            "Ratio": f"{b['seconds'] / a['seconds']:.1f}",
            "Seconds": f"{a['seconds']:.0f} / {b['seconds']:.0f} (batch {batch})",
            "Tokens": f"{a['tokens']:,} / {b['tokens']:,}",
            "GB beside weights": f"{a['GB'] - a['weights']:.1f} / {b['GB'] - a['weights']:.1f}",
            "Share of rate": f"{share:.0%} of {a['rate'] / 1e9:.0f}",
            "Largest gap": f"{gap:.0e}",
        })  # fmt: skip
        print(rows[-1], file=sys.stderr)
        if not gap <= AGREEMENT[dtype]:
            sys.exit(f"The scores disagree by {gap:.2g}, so the times do not compare.")
    print_table(rows)


if __name__ == "__main__":
    main()
