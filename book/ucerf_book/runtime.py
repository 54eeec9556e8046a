"""Chapter 7's knowledge of the machine that it runs on."""

import importlib.util
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd
import psutil
import torch

from ucerf_minimal import load_pairs
from ucerf_minimal.charts.style import Chart, compose
from ucerf_minimal.datasets.download import DataUnavailable
from ucerf_minimal.documents.labels import GREY, PURPLE
from ucerf_minimal.scoring.backends.torch_models.hardware import (
    QUANTISED,
    WORKING_ROOM,
    free_memory,
)

from .explorables import slider

GB = 1e9
# The GB that a program can use; cards are sold by the GiB, and keep some back.
RUNTIMES = {
    "T4 (free)": 15.6,
    "L4": 23.5,
    "A100 40 GB": 42,
    "A100 80 GB": 84,
    "two A100 80 GB": 168,
}
# The paper gives names, not hub ids or revisions; these are our reading. Sizes are in billions.
PAPER_MODELS = {
    "Pythia-1B": ("EleutherAI/pythia-1b", 1.0),
    "AmberChat": ("LLM360/AmberChat", 6.7),
    "AmberSafe": ("LLM360/AmberSafe", 6.7),
    "Falcon-7B-Instruct": ("tiiuae/falcon-7b-instruct", 6.9),
    "Mistral-7B-Instruct": ("mistralai/Mistral-7B-Instruct-v0.2", 7.2),
    "Llama-3-8B-Instruct": ("meta-llama/Meta-Llama-3-8B-Instruct", 8.0),
    "Pythia-12B": ("EleutherAI/pythia-12b", 12),
    "DeepSeek-V2-Lite-Chat": ("deepseek-ai/DeepSeek-V2-Lite-Chat", 16),
    "Falcon-40B-Instruct": ("tiiuae/falcon-40b-instruct", 41),
    "Mixtral-8x7B-Instruct": ("mistralai/Mixtral-8x7B-Instruct-v0.1", 47),
    "Llama-3-70B-Instruct": ("meta-llama/Meta-Llama-3-70B-Instruct", 71),
    "Qwen-72B-Instruct": ("Qwen/Qwen2-72B-Instruct", 73),
}
MIXTURES = ("DeepSeek-V2-Lite-Chat", "Mixtral-8x7B-Instruct")  # whose experts are not quantised


def has_gpu() -> bool:
    """Whether torch sees an NVIDIA GPU."""
    return torch.cuda.is_available()


def paper_models() -> pd.DataFrame:
    """The paper's models, where to find them, and the smallest runtime that each should fit."""

    def smallest(size: float, bytes_each: float) -> str:
        return next(
            name for name, gb in RUNTIMES.items() if needed(size * 1e9, bytes_each) <= gb * GB
        )

    return pd.DataFrame(
        {"model": name, "hub id": hub, "in 16 bits": smallest(size, 2)}
        | {"in 4 bits": smallest(size, 2 if name in MIXTURES else QUANTISED["4bit"])}
        for name, (hub, size) in PAPER_MODELS.items()
    )


def memory_chart() -> Chart:
    """What each of the paper's models needs, against a GPU of the reader's choosing."""
    table = pd.DataFrame(
        {"model": name, "GB": needed(size * 1e9, 2) / GB}
        for name, (_, size) in PAPER_MODELS.items()
    )
    colours = alt.Scale(domain=["fits", "too large"], range=[PURPLE, GREY])
    bars = alt.Chart().transform_calculate(verdict="datum.GB <= memory ? 'fits' : 'too large'")
    layers = [
        bars.mark_bar().encode(
            x=alt.X("GB:Q", title="Memory needed (GB)"),
            y=alt.Y("model:N", sort=None, title=None),
            color=alt.Color("verdict:N", scale=colours, legend={"title": None, "orient": "top"}),
            tooltip=["model:N", "GB:Q"],
        ),
        alt.Chart().transform_calculate(at="memory").mark_rule(color=GREY).encode(x="at:Q"),
    ]
    return compose(table, layers, (), 260).add_params(
        slider("memory", "GPU memory (GB)", 16, 4, 150)
    )


def within_reach(data: str) -> str:
    """The data set named, or the starter set if that cannot be downloaded."""
    try:
        load_pairs(data)
    except DataUnavailable:
        print(f"{data} is out of reach, so we use the starter set.")
        return "starter"
    return data


def read_token() -> None:
    """In Colab, read the secret HF_TOKEN afresh. The hub's library looks only once a session."""
    if "google.colab" in sys.modules:
        secrets = importlib.import_module("google.colab.userdata")
        with suppress(Exception):  # no secret, no access or no answer: open models need no token
            os.environ["HF_TOKEN"] = secrets.get("HF_TOKEN").strip()


def install_bitsandbytes() -> None:
    """Install the library that quantises, which Colab lacks."""
    if importlib.util.find_spec("bitsandbytes"):
        return
    print("Installing bitsandbytes, which quantising needs.")
    command = [sys.executable, "-m", "pip", "install", "--quiet", "bitsandbytes>=0.48"]
    try:
        subprocess.run(command, check=True, capture_output=True, timeout=600)
    except subprocess.SubprocessError:
        raise SystemExit(
            "That failed. Check the connection, or run `%pip install bitsandbytes` to see why."
        ) from None
    importlib.invalidate_caches()
    if "transformers" in sys.modules:  # which remembers that the library was missing
        raise SystemExit("Installed. Now restart the session, and run the cells from the top.")


def hub_id(choice: str) -> str:
    """The hub id of one of the paper's models; any other name stands for itself."""
    return PAPER_MODELS[choice][0] if choice in PAPER_MODELS else choice


def needed(parameters: float, bytes_each: float) -> float:
    """The bytes of memory that scoring takes."""
    return parameters * bytes_each + WORKING_ROOM


def fits(model: Any) -> bool:
    """Say whether a model will fit. So far `load_model` has downloaded only its settings."""
    on_gpu = model.device.type == "cuda"
    gpus = range(torch.cuda.device_count())
    free = sum(map(free_memory, gpus)) if on_gpu else psutil.virtual_memory().available
    need = model.weights + WORKING_ROOM
    where = torch.cuda.get_device_name(model.device) if on_gpu else "This machine"
    print(f"{model.name} has {model.parameters / 1e6:,.0f} million parameters.")
    print(f"In {model.quantised or model.dtype} it needs about {need / GB:.1f} GB.", end=" ")
    print(f"{where} has {free / GB:.1f} GB free.")
    return bool(need <= free)


def runs_folder(on_drive: bool) -> Path:
    """Where to keep runs: in Colab, if wanted, on Google Drive, which asks for permission."""
    if on_drive and "google.colab" in sys.modules:
        importlib.import_module("google.colab.drive").mount("/content/drive")
        return Path("/content/drive/MyDrive/ucerf-runs")
    return Path("runs")
