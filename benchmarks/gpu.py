"""Time a full-size model with random weights on a GPU. It downloads nothing."""

import argparse
import sys
import warnings
from typing import Any

import pandas as pd
import tokenizers
import torch
import transformers

import ucerf_minimal as um
from benchmarks.measuring import counted, measured, multiply_rate, print_table
from ucerf_minimal.scoring.backends.torch_models import hardware

SHAPES: dict[str, dict[str, Any]] = {
    "Pythia-1B": {
        "model_type": "gpt_neox",
        "hidden_size": 2048,
        "intermediate_size": 8192,
        "num_hidden_layers": 16,
        "num_attention_heads": 8,
        "vocab_size": 50304,
    },
    "Mistral-7B": {"model_type": "mistral"},  # the configuration's defaults are this model's
}


def words(pairs: pd.DataFrame) -> Any:
    """A tokenizer with one token a word, which is near what real ones give for these sentences."""
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel(unk_token="?"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    trainer = tokenizers.trainers.WordLevelTrainer(special_tokens=["?"], show_progress=False)
    core.train_from_iterator([*pairs["sentence"], 'The pronoun " refers to the'], trainer)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core)


def time_shape(name: str, device: torch.device, copies: int) -> dict[str, str]:
    """Score copies of the starter set, each with an opening of its own."""
    starter = um.load_pairs("starter")
    pairs = pd.concat(
        starter.assign(pair=starter["pair"] + f"-{n}", sentence=f"{n} " + starter["sentence"])
        for n in range(copies)
    )
    config = transformers.AutoConfig.for_model(**SHAPES[name])
    dtype = hardware.choose_dtype("auto", device, hardware.LARGE)
    with device:
        weights = transformers.AutoModelForCausalLM.from_config(config, dtype=getattr(torch, dtype))
    model = um.load_model(weights, words(pairs))
    method, counts = model.scorer.method, counted(weights)
    with measured() as used, warnings.catch_warnings(action="ignore"):
        um.score(model, pairs, progress=False)
    on_gpu = device.type == "cuda"
    rate = multiply_rate(dtype, str(device), 8192 if on_gpu else 2048)
    peak = torch.cuda.max_memory_allocated(device) / 1e9 if on_gpu else used["GB"]
    return {
        "Shape": f"{name}, {dtype}",
        "Method": method,
        "Pairs a second": f"{pairs['pair'].nunique() / used['seconds']:.1f}",
        "Share of rate": f"{counts['operations'] / used['seconds'] / rate:.0%}",
        "Peak GB": f"{peak:.1f}",
    }


def main() -> None:
    """Print a row for each shape that fits."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cpu tries the benchmark itself")
    parser.add_argument("--copies", type=int, default=13, help="13 is about WinoBias's size")
    parser.add_argument("--shape", action="append", choices=SHAPES)
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        print("Skipped: there is no GPU.", file=sys.stderr)
        return
    rows = []
    for name in options.shape or SHAPES:
        try:
            rows.append(time_shape(name, hardware.choose_device(options.device), options.copies))
        except torch.OutOfMemoryError:
            print(f"Skipped: {name} does not fit.", file=sys.stderr)
        torch.cuda.empty_cache()
    print_table(rows)


if __name__ == "__main__":
    main()
