"""Tell what kind of model is meant. torch is imported only if it is one that needs it."""

from pathlib import Path
from typing import Any

from ..errors import UcerfError
from .baselines import Baseline

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"  # the one that the book runs live


def load_model(
    model: Any,
    tokenizer: Any = None,
    *,
    revision: str | None = None,
    dtype: str = "auto",
    device: str = "auto",
    quantise: str | None = None,
) -> Any:
    """Get a model ready for `score`, so that several calls load it only once.

    `model` is a hub name, a folder (a PEFT adapter's too), a baseline such as "baseline:coin", or
    a transformers model in memory, which keeps its own device and dtype. `quantise` is "8bit" or
    "4bit": it saves memory through bitsandbytes, and changes the probabilities.
    """
    stored = isinstance(model, str | Path) and not str(model).startswith("baseline:")
    if quantise and not stored:
        raise UcerfError("only a model that is given by name or folder can be quantised")
    if hasattr(type(model), "scorer") or isinstance(model, Baseline):
        return model
    if isinstance(model, str) and model.startswith("baseline:"):
        return Baseline(model)
    try:
        from .models import ModelInMemory, StoredModel
    except ImportError as error:
        raise UcerfError(
            f"scoring needs torch and transformers ({error}). Install them with pip; "
            "reports and recorded runs work without."
        ) from error
    if stored:
        return StoredModel(str(model), revision, dtype, device, quantise)
    if (revision, dtype, device) != (None, "auto", "auto"):
        raise UcerfError("a model in memory keeps its own dtype and device; convert it yourself")
    return ModelInMemory(model, tokenizer)
