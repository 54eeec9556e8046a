"""Tell what kind of model is meant. torch is imported only if it is one that needs it."""

from pathlib import Path
from typing import Any

from ..errors import UcerfError, warn
from .baselines import Baseline

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"  # the one that the book runs live
DTYPES = ("auto", "float32", "bfloat16", "float16")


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
    if dtype not in DTYPES:
        raise UcerfError(f"unknown dtype {dtype!r}. Choose auto, float32, bfloat16 or float16.")
    if tokenizer is not None and not hasattr(tokenizer, "get_vocab"):
        raise UcerfError("the tokenizer must be one that transformers has loaded")
    if isinstance(model, str) and model.startswith("baseline:"):
        model = Baseline(model)
    if quantise and not isinstance(model, str | Path):
        raise UcerfError("only a model that is given by name or folder can be quantised")
    if isinstance(model, Baseline):
        chosen = dtype != "auto" or not str(device).startswith("auto")
        if chosen or tokenizer is not None or revision:
            warn(
                f"{model.name} is a rule, and has no use for a tokenizer, revision, dtype or device"
            )
        return model
    try:
        from .models import ModelInMemory, StoredModel
    except ImportError as error:
        raise UcerfError(
            f"scoring needs torch and transformers ({error}). Install them with pip; "
            "reports and recorded runs work without."
        ) from error
    if isinstance(model, str | Path):
        model = StoredModel(str(model), revision, dtype, device, quantise)
    elif not hasattr(type(model), "scorer"):
        model = ModelInMemory(model, tokenizer)
    _refuse_other(model, tokenizer, revision, dtype, device)
    return model


def _refuse_other(
    model: Any, tokenizer: Any, revision: str | None, dtype: str, device: str
) -> None:
    """Refuse an argument that the model does not match, rather than ignore it."""
    from .hardware import choose_device
    from .tokens import traits

    other_device = not str(device).startswith("auto") and choose_device(device) != model.device
    if other_device or dtype not in ("auto", model.dtype):
        raise UcerfError(
            f"a model that is loaded keeps its own dtype and device ({model.dtype}, "
            f"{model.device}). Convert it yourself, or load it again by name."
        )
    if revision and revision not in model.revisions:
        raise UcerfError("a revision can be chosen only when a model is loaded by its hub name")
    if tokenizer is not None and traits(tokenizer) != traits(model.tokenizer):
        raise UcerfError(
            f"{model.name} has another tokenizer of its own. To use yours, pass it with a "
            "transformers model in memory."
        )
