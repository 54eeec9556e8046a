"""Scores from the samples that lm-evaluation-harness writes with `--log_samples`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import UcerfError, refuse
from .pairs import options_of
from .saved import as_text, column_name, decode, json_records, opened
from .scores import checked_scores
from .twins import SUBSETS

OURS = re.compile(r"(option|role)_[a-z]|option|logprob|prob|correct|answer")


def import_samples(
    file: str | Path,
    pair: str | Sequence[str] = "pair",
    group: str = "group",
    encoding: str | None = None,
) -> pd.DataFrame:
    """The scores table of a multiple-choice task that lm-evaluation-harness has logged.

    The harness's target is the right option, unless a document has an empty `answer` field. The
    documents' other fields become columns.

    Args:
        file: a `samples_*.jsonl` file.
        pair: the field, or fields, of the task's documents that twins share and no others do.
        group: the field that tells twins apart.
        encoding: of the file, such as "cp1250"; by default it is detected.
    """
    with opened(file) as content:
        samples = json_records(str(file), decode(content, encoding))
    fields = [pair] if isinstance(pair, str) else list(pair)
    rows, places, problems = [], [], []
    for number, sample in samples.items():
        place = f"{file}, row {number}"
        try:
            found = list(_options(sample, fields, group))
            rows += found
            places += [place] * len(found)
        except UcerfError as error:
            problems.append(f"{place}: {error}")
        except (LookupError, TypeError, AttributeError):
            problems.append(f"{place}: not a sample that the harness logs with --log_samples")
    refuse(problems if samples else [f"{file} is empty"])
    scores = checked_scores(pd.DataFrame(rows, index=places).fillna(""))
    scores.attrs["name"] = str(file)
    return scores


def _options(sample: dict[str, Any], pair: list[str], group: str) -> Iterator[dict[str, str]]:
    document, arguments = sample["doc"], sample["arguments"]
    requests = [arguments[f"gen_args_{number}"] for number in range(len(arguments))]
    if missing := [field for field in [*pair, group] if field not in document]:
        raise UcerfError(
            f"its document has no field {missing[0]!r}. Name the pair and group fields, "
            f"from: {', '.join(document)}"
        )
    # Mutual information adds a request with no context for each option.
    asked = [
        (request["arg_1"], reply[0])
        for request, reply in zip(requests, sample["filtered_resps"], strict=True)
        if request["arg_0"] == requests[0]["arg_0"] and isinstance(reply, list)
    ]
    if len(asked) < 2:
        raise UcerfError("it does not score several options after one context (multiple_choice)")
    options, target = [text.strip() for text, _ in asked], as_text(sample["target"]).strip()
    if target.isdigit() and int(target) < len(options):
        target = options[int(target)]
    answered = document.get("answer", "given") not in ("", None)
    if answered and target not in options:
        raise UcerfError(f"its target {target!r} is not among the options {options}")
    columns: dict[Any, str] = {
        column_name(key): as_text(value).strip()
        for key, value in document.items()
        if not isinstance(value, list | dict)
    }
    names = {text: name for name, text in options_of(columns).items()}  # twins may word one apart
    theirs = ["variant"] + ["subset"] * (columns.get("subset", "").lower() not in ("", *SUBSETS))
    kept = {
        f"data_{key}" if key in theirs else key: value
        for key, value in columns.items()
        if not OURS.fullmatch(key)
    }
    kept["pair"] = "-".join(as_text(document[field]) for field in pair)
    kept["group"] = as_text(document[group])
    for option, (_, logprob) in zip(options, asked, strict=True):
        correct = str(int(option == target)) if answered else ""
        yield kept | {
            "option": names.get(option, option),
            "logprob": str(logprob),
            "correct": correct,
        }
