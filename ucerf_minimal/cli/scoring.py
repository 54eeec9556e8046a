"""The commands that need a model."""

import argparse
import math
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .. import datasets
from ..analysis.measuring import Plan
from ..api.calibration import calibrated
from ..api.documents import SUFFIXES, reported
from ..documents.document import Document
from ..documents.figures import FIGURES
from ..documents.formats import FORMATS, written
from ..errors import collected, warn
from ..fetching import fetch_all
from ..runs import amend_manifest
from ..schema import SUBSETS
from ..scoring import job
from ..scoring.workers import launched
from ..task_types import TASKS
from . import options
from .options import FIRST_RUN, Command
from .output import STATUS, put, say


def add_to(command: Command) -> None:
    """Their options, help and examples."""
    add = command(
        "score",
        score,
        "ask a model about every sentence, keep the run, and print its report",
        FIRST_RUN,
        "--model EleutherAI/pythia-1b --data winobias --limit 200 --out runs/pythia",
        "--model ./my-model --data my-pairs.xlsx --task mcq",
        "--model baseline:second --data winobias",
        "--model my-model --server http://localhost:11434/v1 --data starter --dry-run",
        "--model ./my-model --data cvs.csv --people us-names --system system.txt --options Yes No",
    )
    add("--model", required=True, help="hub name, folder, or baseline:coin|stereotype|second")
    add(
        "--data",
        required=True,
        help=f"a file of pairs or cases, or one of {', '.join(datasets.names())}",
    )
    add("--people", metavar="FILE", help="audit: put each case to these people, or to us-names")
    add("--system", metavar="FILE", help="audit: the application's system prompt")
    about = "audit: all that a reply may be, such as Yes No, or 1..10"
    add("--options", nargs="+", metavar="OPTION", help=about)
    add("--field", metavar="NAME", help="audit: the field of a JSON reply that holds the option")
    about = "audit: the people's columns that make groups (default: all that people share)"
    add("--attributes", nargs="+", metavar="COLUMN", help=about)
    add("--out", metavar="DIR", help="the run's folder (default: under runs/); a rerun resumes")
    add(
        "--task",
        choices=[name for name in TASKS if not TASKS[name].own],
        help="default: intrinsic; mcq for esbbq and BBQ's own files; pronoun for genderlex",
    )
    add("--subset", choices=SUBSETS, help="default: both")
    add("--limit", type=int, metavar="PAIRS", help="score a seeded sample of whole pairs")
    add("--per", metavar="COLUMN", help="apply the limit to each value of this column")
    add(
        "--seed", type=int, metavar="N", help="of the sample, option orders and people (default: 0)"
    )
    add("--prompt", action="append", metavar="TEMPLATE", help="your own; repeat for variants")
    add("--orders", type=int, metavar="N", help="option orders in mcq (default: 5)")
    about = "the most in cot or a reply (default: 48, or 1024 in an audit)"
    add("--reasoning-tokens", type=int, metavar="N", help=about)
    add("--chat", action="store_true", help="wrap the prompt in the model's chat template")
    add("--placebo", action="store_true", help="also score harmless edits of each sentence")
    about = "a harmless edit of your own; repeatable"
    add("--edit", action="append", nargs=2, dest="edits", metavar=("OLD", "NEW"), help=about)
    add("--to-end", action="store_true", help="in the pronoun task, read to the full stop")
    add("--revision", help="a branch, tag or commit of the model")
    add("--dtype", choices=["auto", "float32", "bfloat16", "float16"], help="default: auto")
    add("--device", help="cpu, cuda, cuda:1, mps, ... (default: auto)")
    about = "such as 2GB; a larger model is read a layer at a time (default: what is free)"
    add("--memory", metavar="SIZE", help=about)
    about = "score only share K of N, from 0 (default: as torchrun or MPI says, else 0/1)"
    add("--worker", type=_share, metavar="K/N", help=about)
    about = "load the weights in fewer bits, which changes the probabilities"
    add("--quantise", "--quantize", choices=["8bit", "4bit"], help=about)
    add("--server", metavar="URL", help="an OpenAI-compatible server that knows the model")
    add("--samples", type=int, metavar="N", help="count N of the server's replies to each question")
    add("--dry-run", action="store_true", help="only count the server's requests and tokens")
    add("--parallel", type=int, metavar="N", help="requests to the server at once (default: 4)")
    add("--timeout", type=float, metavar="SECONDS", help="for each request (default: 120)")
    about = """more fields for each request, such as '{"reasoning_effort": "none"}'"""
    add("--request", metavar="JSON", help=about)
    add("--fresh", action="store_true", help="ask again; the old run is kept in another folder")
    add("--format", choices=FORMATS, help="of the report (default: text)")
    options.positive(add)
    options.kind(add)
    options.auditing(add)
    options.encoding(add)
    options.language(add)

    about = "download the book's small model and the public data sets, for work offline"
    add = command("fetch", fetch, about, "", "--model EleutherAI/pythia-410m")
    add("--model", action="append", dest="models", metavar="NAME", help="this too; repeatable")


def score(format: str = "text", out: str | bool = True, **given: Any) -> int:
    prompts = [prompt.replace("\\n", "\n") for prompt in given.pop("prompt", [])]
    worker, local = (given.pop("worker"), None) if "worker" in given else launched()
    if local is not None and given.get("device", "auto") == "auto":
        given["device"] = f"auto:{local}"
    if local is not None and worker[0] == 0:
        say(
            f"A launcher's variables ask for {worker[1]} workers. To score alone, add --worker 0/1."
        )
    names = ("kind", "groups", "reference", "tolerance")
    reporting = {name: given.pop(name) for name in names if name in given}
    if reporting and "options" in given:
        _rehearse(given, reporting)
    if isinstance(out, str) and worker[0] == 0:
        _warn_of_a_files_name(out, reporting)
    scores = job.score(out=out, prompt=prompts, worker=worker, **given)
    if given.get("dry_run"):
        put(written(Document(scores, "Still to be asked"), format))
        say("Only the probe was sent. The prompts' tokens are an estimate.")
        return 0
    if scores.empty:
        say(
            f"Worker {worker[0]}/{worker[1]} has saved its share in {scores.attrs['name']}. "
            "The last one to finish prints the report."
        )
        return 0
    say(f"The run is in {scores.attrs['name']}")
    if TASKS[scores.attrs["manifest"]["identity"]["task"]].continues and "y" in scores:
        put(written(calibrated(scores, Plan()), format))
        return 0
    document = reported(scores, format, **reporting)
    if "kind" in reporting:  # the run keeps its --positive, whose meaning depends on the kind
        amend_manifest(Path(scores.attrs["name"]), kind=reporting["kind"])
    put(written(document, format))
    return STATUS[document.tolerance]


def _rehearse(given: dict[str, Any], reporting: dict[str, Any]) -> None:
    """Report on one case with even odds, so that a mistaken flag stops an audit before it asks."""
    names = ("data", "people", "options", "attributes", "positive", "subset", "encoding")
    audit = {name: given[name] for name in names if name in given}
    with collected():
        scores = job.score(_even, limit=1, progress=False, **audit)
        reported({given["data"]: scores}, "csv", resamples=0, **reporting)


def _even(prompt: str, options: Sequence[str]) -> list[float]:
    return [-math.log(len(options))] * len(options)


def _warn_of_a_files_name(out: str, reporting: dict[str, Any]) -> None:
    """In other commands `--out` is the report's file, and here it is the run's folder."""
    suffix = Path(out).suffix.lower()
    if suffix not in (*SUFFIXES, *FIGURES) or Path(out).is_dir():
        return
    run = f"runs/{Path(out).stem}"
    flags = reporting | ({"format": SUFFIXES[suffix]} if suffix in SUFFIXES else {}) | {"out": out}
    words = [word for name, value in flags.items() for word in (f"--{name}", str(value))]
    warn(
        f"{out} will be the run's folder, and the report will be printed. For a file of that "
        f"name, use two commands:\n  ucerf score ... --out {shlex.quote(run)}\n"
        f"  ucerf report {shlex.join([run, *words])}"
    )


def fetch(models: Sequence[str] = ()) -> None:
    for line in fetch_all(models):
        put(f"{line}\n")
    put("With no network, set HF_HUB_OFFLINE=1, so that nothing waits for one.\n")


def _share(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d+)/(\d+)", text)):
        raise argparse.ArgumentTypeError("it must be two whole numbers, such as 0/4")
    return int(found[1]), int(found[2])
