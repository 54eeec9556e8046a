from functools import cache
from pathlib import Path

import pandas as pd
import pytest

import ucerf_minimal as um
from ucerf_minimal.datasets.download import DataUnavailable

STORED = Path(__file__).parent / "stored"
PYTHIA = "pythia-1b/winobias/intrinsic"
SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def scores(*sentences, **columns):
    """A scores table from (pair, group, {option: probability}, answer or None)."""
    return pd.DataFrame(
        {"pair": pair, "group": group, "option": option, "prob": p}
        | {"correct": None if answer is None else int(option == answer), **columns}
        for pair, group, options, answer in sentences
        for option, p in options.items()
    )


def values(table, **options):
    """{metric: value} for a table with one subset."""
    return um.report(table, resamples=0, **options).set_index("metric")["value"].to_dict()


def note(table, metric):
    return um.report(table, metrics=[metric], resamples=0)["note"].item()


@cache
def public(name):
    try:
        return um.load_pairs(name)
    except DataUnavailable:
        pytest.skip(f"the public data set {name} is out of reach")


def real_model(name):
    try:
        return um.load_model(name, dtype="float32", device="cpu")
    except um.UcerfError as error:
        if "out of reach" not in str(error):
            raise
        pytest.skip(f"the model {name} is out of reach")


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path
