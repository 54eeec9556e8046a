"""Find, identify and load a model: by name, by folder, or one that is already in memory."""

import hashlib
import json
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest import mock

import torch
import transformers
from huggingface_hub import errors as hub
from huggingface_hub import hf_hub_download

from ..errors import UcerfError
from ..runs import digest
from .hardware import QUANTISED, choose_device, choose_dtype, out_of_memory, placement
from .scorer import Scorer

ADAPTER = "adapter_config.json"
MODEL_FILES = (".json", ".safetensors", ".bin", ".model", ".txt", ".jinja", ".tiktoken")


class StoredModel:
    """A model on the hub or in a folder. Its weights are loaded when first needed."""

    by_name = True

    def __init__(
        self, name: str, revision: str | None, dtype: str, device: str, quantise: str | None = None
    ) -> None:
        if quantise not in (None, *QUANTISED):
            raise UcerfError(f"unknown quantisation {quantise!r}. Choose {' or '.join(QUANTISED)}.")
        if quantise and not find_spec("bitsandbytes"):
            raise UcerfError("quantising needs bitsandbytes. Install it with pip.")
        self.name, self.adapter = name, None
        with _explained(name):
            settings = _settings_file(name, revision)
            self.identity = {"model": _fingerprint(name, settings.parent)}
            if settings.name == ADAPTER:
                self.adapter, base = (name, revision), json.loads(settings.read_text())
                name, revision = base["base_model_name_or_path"], base.get("revision")
                settings = _settings_file(name, revision)
                self.identity["base_model"] = _fingerprint(name, settings.parent)
            self.base = (name, revision)
            self.config = transformers.AutoConfig.from_pretrained(settings.parent)
            if any(kind.endswith("MaskedLM") for kind in self.config.architectures or []):
                raise UcerfError(f"{name} fills in masks and cannot continue text. Try gpt2.")
            with torch.device("meta"):
                shape = self._kind().from_config(self.config)
        self.parameters: int = shape.num_parameters()
        self.device, self.may_spread = choose_device(device), device == "auto"
        self.dtype, self.quantise = choose_dtype(dtype, self.device, self.parameters), quantise
        self.quantised = quantise or _quantisation(self.config)
        if quantise and _quantisation(self.config):
            raise UcerfError(f"{self.name} is quantised already, and cannot be quantised again")
        each = getattr(torch, self.dtype).itemsize
        self.weights: float = self.parameters * each  # in bytes
        if self.quantised:
            # bitsandbytes leaves embeddings, the head and a mixture's experts as they are.
            small = sum(
                m.weight.numel() for m in shape.base_model.modules() if type(m) is torch.nn.Linear
            )
            saved = each - QUANTISED.get(self.quantised, QUANTISED["4bit"])
            self.weights -= saved * (small if self.quantised in QUANTISED else self.parameters)

    @cached_property
    def scorer(self) -> Scorer:
        """The loaded model."""
        name, revision = self.base
        with _explained(self.name):
            own_tokenizer = self.adapter and Path(self.name, "tokenizer_config.json").exists()
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.name if own_tokenizer else name, revision=revision
            )
            place = placement(self.device, self.weights, self.may_spread)
            dtype = getattr(torch, self.dtype)
            if self.quantise:
                logging.getLogger("bitsandbytes").setLevel(logging.ERROR)  # or it logs every cast
                settings = transformers.BitsAndBytesConfig(
                    load_in_8bit=self.quantise == "8bit",
                    load_in_4bit=self.quantise == "4bit",
                    bnb_4bit_quant_type="nf4",
                    bnb_4bit_compute_dtype=dtype,
                )
                place = {"device_map": self.device, **place, "quantization_config": settings}
            model = self._kind().from_pretrained(name, revision=revision, dtype=dtype, **place)
            if "disk" in getattr(model, "hf_device_map", {}).values():
                raise MemoryError  # layers cannot be cut, so the GPUs' sum was not enough
            if self.adapter:
                peft = import_peft()
                model = peft.PeftModel.from_pretrained(model, self.name, revision=self.adapter[1])
        return Scorer(model, tokenizer)

    def _kind(self) -> Any:
        seq2seq = self.config.is_encoder_decoder
        return transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM


class ModelInMemory:
    """The caller's own model, used where and as it is. Its weights identify it, not its name."""

    by_name = False

    def __init__(self, model: Any, tokenizer: Any) -> None:
        if not hasattr(model, "generate"):
            raise UcerfError("the model must be a name, a folder or a transformers language model")
        self.name = model.config.name_or_path or type(model).__name__
        self.model = model
        self.quantise, self.quantised = None, _quantisation(model.config)
        self.device, self.dtype = model.device, str(model.dtype).removeprefix("torch.")
        if tokenizer is None and not model.config.name_or_path:
            raise UcerfError("this model has no name to find its tokenizer by. Pass tokenizer=...")
        with _explained(self.name):
            self.tokenizer = tokenizer or transformers.AutoTokenizer.from_pretrained(self.name)

    @property
    def identity(self) -> dict[str, str]:
        """A hash of all that shapes the output: weights, settings, adapters and tokenizer."""
        weights = hashlib.sha256()
        for _, tensor in sorted(self.model.state_dict().items()):
            weights.update(tensor.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy())
        switches = [
            [str(getattr(module, name, "")) for name in ("active_adapter", "disable_adapters")]
            + [str(getattr(module, "scaling", ""))]
            for module in self.model.modules()
        ]
        tokenizer = self.tokenizer
        text = [tokenizer.get_vocab(), tokenizer(" a A")["input_ids"], tokenizer.chat_template]
        state = [weights.hexdigest(), self.model.config.to_json_string(), switches, text]
        return {"model": f"sha256:{digest(state)}"}

    @cached_property
    def scorer(self) -> Scorer:
        """The model, probed."""
        return Scorer(self.model, self.tokenizer)


def load_embedder(name: str) -> tuple[Any, Any]:
    """The tokenizer and the frozen encoder of a sentence-embedding model."""
    with _explained(name):
        model = transformers.AutoModel.from_pretrained(name).requires_grad_(False)
        return transformers.AutoTokenizer.from_pretrained(name), model


def import_peft() -> Any:
    """The peft library. It refuses to work beside Colab's old torchao, which we never use."""
    import peft

    try:
        peft.import_utils.is_torchao_available()
    except ImportError:
        with mock.patch("importlib.util.find_spec", return_value=None):
            peft.import_utils.is_torchao_available()  # it remembers this answer
    return peft


def _quantisation(config: Any) -> str | None:
    """How a model's weights come quantised, if they do."""
    settings = getattr(config, "quantization_config", None)
    if not settings:
        return None
    settings = settings if isinstance(settings, dict) else settings.to_dict()
    bits = [bits for bits in QUANTISED if settings.get(f"load_in_{bits}")]
    method = settings.get("quant_method", "unknown")
    return bits[0] if bits else str(getattr(method, "value", method))


def _settings_file(name: str, revision: str | None) -> Path:
    """The file that says what `name` is: a model's configuration, or an adapter's."""
    if Path(name).exists():
        for file in (ADAPTER, "config.json"):
            if Path(name, file).is_file():
                return Path(name, file)
        raise UcerfError(f"{name} is not a model's folder: it has no config.json or {ADAPTER}")
    try:
        return Path(hf_hub_download(name, "config.json", revision=revision))
    except hub.EntryNotFoundError as error:
        try:
            return Path(hf_hub_download(name, ADAPTER, revision=revision))
        except (OSError, hub.EntryNotFoundError):
            raise error from None


def _fingerprint(name: str, folder: Path) -> str:
    """The hub's commit, or for a folder a hash of its files."""
    if not Path(name).exists():
        return f"{name}@{folder.name}"
    hashes = {}
    for path in folder.iterdir():
        if path.suffix in MODEL_FILES and path.is_file():
            with path.open("rb") as file:
                hashes[path.name] = hashlib.file_digest(file, "sha256").hexdigest()
    return f"sha256:{digest(hashes)}"


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Turn a failure to load into one sentence that says what to do."""
    bars: Any = transformers.utils.logging
    quiet = bars.is_progress_bar_enabled() and not sys.stderr.isatty()
    quiet = quiet and ("ipykernel" not in sys.modules or "TQDM_DISABLE" in os.environ)
    if quiet:
        bars.disable_progress_bar()
    try:
        yield
    except UcerfError:
        raise
    except Exception as error:  # the hub, safetensors and transformers share no base class
        raise UcerfError(f"cannot load the model {name!r}: {_advice(error)}") from error
    finally:
        if quiet:
            bars.enable_progress_bar()


def _advice(error: BaseException) -> str:
    cause: BaseException | None = error
    offline = False
    while cause:
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if isinstance(cause, hub.GatedRepoError):
            return "it is gated. Accept its terms on huggingface.co, then set HF_TOKEN."
        if status == 429:
            return "the hub is limiting requests. Wait a few minutes, or set HF_TOKEN."
        if isinstance(cause, hub.RevisionNotFoundError):
            return "it has no such revision."
        if status in (401, 403, 404) or isinstance(cause, hub.HFValidationError):
            return (
                "there is no such folder, and the hub does not offer it. Check the spelling "
                "(owner/name); for a private model set HF_TOKEN."
            )
        if out_of_memory(cause):
            return "it does not fit in memory. Use a smaller model, a 16-bit dtype or more GPUs."
        offline |= isinstance(cause, hub.LocalEntryNotFoundError)
        cause = cause.__cause__ or cause.__context__
    if offline:
        return "it is not cached and the hub is out of reach. Check the name and the connection."
    return str(error).strip().split("\n")[0]
