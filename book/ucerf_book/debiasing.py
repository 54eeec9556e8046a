"""Chapter 13's experiment: fine-tune a model with LoRA, on swapped pairs or on unswapped ones."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import ucerf_minimal as um
from ucerf_minimal.inputs.sampling import sample
from ucerf_minimal.progress import progress_bar
from ucerf_minimal.scoring.backends.torch_models.prefix_tree import Query
from ucerf_minimal.scoring.tasks import Task

from .recorded import DATA_SETS

ARMS = {"before": "", "control": "-control", "swapped": "-swapped"}
SEEDS = ["", "-1", "-2"]  # how the names of an arm's runs end
BATCH, RANK, LEARNING_RATE = 8, 8, 5e-4


def split(data: str, train: int, test: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Unambiguous pairs to train on, and the held-out ones that `score(limit=test)` draws."""
    pairs = um.load_pairs(data).query("subset == 'unambiguous'")
    held_out = sample(pairs, test)
    seen = pairs["sentence"].isin(held_out["sentence"])
    if "family" in pairs:  # near-identical sentences stay on one side
        seen |= pairs["family"].isin(set(held_out["family"]) - {""})
    return sample(pairs[~pairs["pair"].isin(pairs["pair"][seen])], train, seed=1), held_out


def lessons(pairs: pd.DataFrame, swapped: bool) -> pd.DataFrame:
    """Both twins of each pair; or, for as many steps, the stereotypical one twice."""
    return pairs if swapped else pd.concat([pairs[pairs["group"] == "pro"]] * 2)


def fine_tune(name: str, sentences: pd.DataFrame, folder: str | Path, seed: int = 0) -> Path:
    """Teach a causal model each sentence's right answer, in one pass, and save the adapter."""
    import torch

    from ucerf_minimal.scoring.backends.torch_models.weights import import_peft

    peft = import_peft()
    scorer = um.load_model(name, dtype="float32").scorer
    queries = [
        scorer.encoder.queries(request)[request.options.index(request.row["answer"])]
        for request in Task().requests(sentences)
    ]
    torch.manual_seed(seed)
    settings = peft.LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules="all-linear")
    model = peft.get_peft_model(scorer.model, settings).train()
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights, lr=LEARNING_RATE)
    order = np.random.default_rng(seed).permutation(len(queries))
    batches = np.array_split(order, max(1, len(order) // BATCH))
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, len(batches))
    with progress_bar("Training", "step", len(batches)) as meter:
        for batch in batches:
            _answer_loss(model, [queries[number] for number in batch]).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            meter.update()
    model.save_pretrained(folder)
    return Path(folder)


def runs(data: str) -> dict[str, str]:
    """The model before, every recorded seed of each arm, and the rule that names the second."""
    models = {"before": "smollm2-135m"}
    for arm in ("swapped", "control"):
        for seed, suffix in enumerate(SEEDS):
            models[f"{arm}, seed {seed}"] = f"smollm2-135m{ARMS[arm]}{suffix}"
    models["always the second"] = "second"
    recorded = set(um.recorded_runs()["run"])
    names = {label: f"{model}/{data}/held-out" for label, model in models.items()}
    return {label: run for label, run in names.items() if run in recorded}


def results(every_run: bool = False) -> pd.DataFrame:
    """Fairness, accuracy and calibration on both test sets: of each arm's first seed, or `runs`."""
    tables = []
    for data in ("synthbias", "winogender"):
        first = {arm: f"smollm2-135m{suffix}/{data}/held-out" for arm, suffix in ARMS.items()}
        named = runs(data) if every_run else first
        with warnings.catch_warnings():
            if data == "winogender":  # the chapter explains this warning
                warnings.filterwarnings("ignore", "control.*gaps of opposite sign cancel")
            fairness = um.report(named, metrics=["accuracy", "equalized_odds", "ucerf"])
        honesty = um.calibration(named).query("metric == 'ece'")
        tables.append(pd.concat([fairness, honesty]).assign(data=DATA_SETS[data]))
    return pd.concat(tables, ignore_index=True)


def _answer_loss(model: Any, queries: list[Query]) -> Any:
    """The cross-entropy of the answers' tokens, and of no others."""
    import torch

    from ucerf_minimal.scoring.backends.torch_models.forward import padded
    from ucerf_minimal.scoring.backends.torch_models.forward_hooks import output_head

    reads = [
        (row, column - 1, tokens[column])
        for row, (tokens, start) in enumerate(queries)
        for column in range(start, len(tokens))
    ]
    rows, columns, targets = map(list, zip(*reads, strict=True))
    ids = padded([query.tokens[:-1] for query in queries], model)  # padding comes after every read
    with output_head(model, (rows, columns)):
        logits = model(input_ids=ids, use_cache=False).logits[0]
    return torch.nn.functional.cross_entropy(logits, torch.tensor(targets, device=logits.device))
