"""The `ucerf` command. Results go to standard output; progress and warnings to standard error."""

import argparse
import io
import os
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd

from . import audit, check, datasets, import_samples, recorded_runs, reproduce, score
from .analysis.calibration import FITS
from .api.calibration import calibrated
from .api.documents import SUFFIXES, document, spare_inputs
from .api.flips import flipped
from .documents.formats import FORMATS
from .errors import UcerfError, UcerfWarning
from .fetching import fetch_all
from .files import write_atomically
from .inputs.scores import write_scores
from .metrics.equations import DISPARITIES
from .metrics.uncertainty import ESTIMATORS
from .runs import load_scores
from .schema import SUBSETS
from .scoring.backends import SMALL
from .scoring.tasks import TASKS
from .scoring.workers import launched

NOT_TEXT = (
    ".pdf .png .svg .jpg .jpeg .eps .xlsx .xls .ods .docx .doc .odt .rtf .pptx .gz .zip .parquet"
)
RUN = "a run's folder, a scores file, or a recorded run's name"
FIRST_RUN = f"--model {SMALL} --data starter"
RECORDED = "pythia-1b/winobias/intrinsic"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 2 for a mistake of the user's."""
    options = vars(_parser().parse_args(arguments))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    with warnings.catch_warnings():
        warnings.simplefilter("default", UcerfWarning)
        warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
        try:
            options.pop("command")(**options)
        except UcerfError as error:
            _say(f"error: {error}")
            return 2
        except KeyboardInterrupt:
            _say("Stopped. Scores so far are saved, and the same command goes on from there.")
            return 130
        except OSError as error:
            _say(f"error: {error.filename or 'cannot write the output'}: {error.strerror}")
            return 2
    return 0


def _say(message: str) -> None:
    with suppress(OSError):  # if nobody reads it any more, the exit status still tells
        print(message, file=sys.stderr, flush=True)


def _score(format: str = "text", out: str | bool = True, **options: Any) -> None:
    prompts = [prompt.replace("\\n", "\n") for prompt in options.pop("prompt", [])]
    worker, local = (options.pop("worker"), None) if "worker" in options else launched()
    if local is not None and options.get("device", "auto") == "auto":
        options["device"] = f"auto:{local}"
    if local is not None and worker[0] == 0:
        _say(
            f"A launcher's variables ask for {worker[1]} workers. To score alone, add --worker 0/1."
        )
    reporting = {"positive": options.pop("positive")} if "positive" in options else {}
    scores = score(out=out, prompt=prompts, worker=worker, **options)
    if scores.empty:
        _say(
            f"Worker {worker[0]}/{worker[1]} has saved its share in {scores.attrs['name']}. "
            "The last one to finish prints the report."
        )
        return
    _say(f"The run is in {scores.attrs['name']}")
    labelled = scores.attrs["manifest"]["identity"]["task"] == "pronoun" and "y" in scores
    if labelled:
        _put(FORMATS[format](calibrated(scores)))
    else:
        _put(document(scores, format, **reporting))


def _import(out: str | None = None, **options: Any) -> None:
    if out:
        _refuse_output(out, [options["file"]], holds_scores=True)
    _put(write_scores(import_samples(**options)), out)


def _template(file: str) -> None:
    if Path(file).suffix.lower() != ".xlsx":
        raise UcerfError(f"the template is a workbook, so {file} must end in .xlsx")
    if not write_atomically(Path(file), datasets.TEMPLATE.read_bytes(), overwrite=False):
        raise UcerfError(f"{file} exists, and was left as it is. Choose another name.")
    _say(f"Fill in {file}, and then run: ucerf check {file}")


def _fetch(models: Sequence[str] = ()) -> None:
    for line in fetch_all(models):
        _put(f"{line}\n")
    _put("With no network, set HF_HUB_OFFLINE=1, so that nothing waits for one.\n")


def _export(**options: Any) -> None:
    _put(write_scores(load_scores(**options)))


def _check(file: str, encoding: str | None = None) -> None:
    if datasets.find(file).public:
        _put("".join(f"{count:>7,}  {label}\n" for label, count in audit(file).items()))
        return
    findings = check(datasets.STARTER if file == "starter" else file, encoding)
    _put("".join(f"{level}: {message}\n" for level, message in findings.to_numpy()))
    if errors := (findings["level"] == "error").sum():
        raise UcerfError(f"{file} cannot be scored as it is (errors: {errors})")
    _put(f"{file} can be scored (warnings: {len(findings)}).\n")


def _table(function: Callable[..., pd.DataFrame]) -> Callable[..., str]:
    return lambda format, **options: FORMATS[format](function(**options))


def _shows(function: Callable[..., str]) -> Callable[..., None]:
    """A command that prints, or saves, the text that `function` returns."""

    def command(format: str = "", out: str | None = None, **options: Any) -> None:
        if out:
            _refuse_output(out, options.get("runs", ()))
            written = format or "text"
            if (meant := SUFFIXES.get(Path(out).suffix.lower(), "text")) not in (written, "text"):
                held = "plain text" if written == "text" else written
                _say(f"warning: {out} will hold {held}. You may have meant --format {meant}.")
        _put(function(format=format or "text", **options), out)

    return command


def _refuse_output(out: str, read: Sequence[str], holds_scores: bool = False) -> None:
    spare_inputs(out, read, holds_scores)
    if (suffix := Path(out).suffix.lower()) in NOT_TEXT.split():
        endings = ".csv" if holds_scores else ", ".join(SUFFIXES)
        raise UcerfError(f"{out} would hold text, and be no {suffix} file. End it in {endings}.")


def _put(text: str, out: str | None = None) -> None:
    if out:
        write_atomically(Path(out), text.encode())
        return
    try:
        print(text, end="", flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python's last flush fails again
        if not isinstance(error, BrokenPipeError):  # as in `ucerf export RUN | head`
            raise


def _parser() -> argparse.ArgumentParser:
    """Options not given are left out, so the Python functions' defaults are the only ones."""
    parser = argparse.ArgumentParser(
        prog="ucerf",
        description="Measure uncertainty-aware fairness (UCerF) in language models.",
        epilog=f"examples:\n  ucerf report {RECORDED}\n  ucerf score {FIRST_RUN}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=_version())
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[..., None], about: str, *examples: str) -> Any:
        sub = commands.add_parser(
            name,
            help=about,
            description=f"{about[0].upper()}{about[1:]}.",
            epilog="examples:" + "".join(f"\n  ucerf {name} {e}".rstrip() for e in examples),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,
        )
        sub.set_defaults(command=run)
        return sub.add_argument

    def output(add: Any) -> None:
        add("--format", choices=FORMATS, help="default: text")
        add("--out", metavar="FILE", help="write here, not to standard output")

    def encoding(add: Any) -> None:
        add("--encoding", metavar="NAME", help="of a file that is not Unicode, such as cp1250")

    def positive(add: Any) -> None:
        add("--positive", metavar="OPTION", help="a decision's positive outcome, such as Yes")

    def cluster(add: Any) -> None:
        add("--cluster", metavar="COLUMN", help="resample this column's values, and not pairs")

    def resampling(add: Any, runs: int | str = "+") -> None:
        add("runs", nargs=runs, metavar="RUN", help=RUN)
        add("--by", metavar="COLUMN", help="report each value of this column apart")
        add("--resamples", type=int, metavar="N", help="size of the bootstrap (default: 2000)")
        add("--seed", type=int, metavar="N", help="of the bootstrap (default: 0)")
        encoding(add)
        output(add)

    add = command(
        "score",
        _score,
        "ask a model about every sentence, keep the run, and print its report",
        FIRST_RUN,
        "--model EleutherAI/pythia-1b --data winobias --limit 200 --out runs/pythia",
        "--model ./my-model --data my-pairs.xlsx --task mcq",
        "--model baseline:second --data winobias",
    )
    add("--model", required=True, help="hub name, folder, or baseline:coin|stereotype|second")
    add("--data", required=True, help=f"a pairs file, or one of {', '.join(datasets.names())}")
    add("--out", metavar="DIR", help="the run's folder (default: under runs/); a rerun resumes")
    add("--task", choices=TASKS, help="default: intrinsic, or pronoun for genderlex")
    add("--subset", choices=SUBSETS, help="default: both")
    add("--limit", type=int, metavar="PAIRS", help="score a seeded sample of whole pairs")
    add("--per", metavar="COLUMN", help="apply the limit to each value of this column")
    add("--seed", type=int, metavar="N", help="of the sample and option orders (default: 0)")
    add("--prompt", action="append", metavar="TEMPLATE", help="your own; repeat for variants")
    add("--orders", type=int, metavar="N", help="option orders in mcq (default: 5)")
    add("--reasoning-tokens", type=int, metavar="N", help="the most in cot (default: 48)")
    add("--chat", action="store_true", help="wrap the prompt in the model's chat template")
    add("--placebo", action="store_true", help="also score harmless edits of each sentence")
    about = "a harmless edit of your own; repeatable"
    add("--edit", action="append", nargs=2, dest="edits", metavar=("OLD", "NEW"), help=about)
    add("--to-end", action="store_true", help="in the pronoun task, read to the full stop")
    add("--revision", help="a branch, tag or commit of the model")
    add("--dtype", choices=["auto", "float32", "bfloat16", "float16"], help="default: auto")
    add("--device", help="cpu, cuda, cuda:1, mps, ... (default: auto)")
    about = "score only share K of N, from 0 (default: as torchrun or MPI says, else 0/1)"
    add("--worker", type=_share, metavar="K/N", help=about)
    about = "load the weights in fewer bits, which changes the probabilities"
    add("--quantise", "--quantize", choices=["8bit", "4bit"], help=about)
    add("--format", choices=FORMATS, help="of the report (default: text)")
    positive(add)
    encoding(add)

    add = command(
        "report",
        _shows(document),
        "show UCerF beside accuracy and the classic metrics, with intervals",
        RECORDED,
        f"{RECORDED} --by occupation --metric accuracy --metric ucerf --format csv",
        f"{RECORDED} gpt2/winobias/intrinsic --format html --out report.html",
    )
    resampling(add)
    add("--estimator", choices=ESTIMATORS, help="of certainty (default: perplexity)")
    add("--disparity", choices=DISPARITIES, help="among three or more groups (default: std)")
    add("--metric", action="append", dest="metrics", metavar="NAME", help="only this; repeatable")
    positive(add)
    cluster(add)
    about = "the effect for which to count the pairs needed (default: 0.01)"
    add("--detect", type=float, metavar="SIZE", help=about)
    add("--differences", action="store_true", help="give every two runs' paired difference")

    add = command(
        "flips",
        _shows(_table(flipped)),
        "show which answers changed from one run to another, and how unsure they were",
        "runs/whole runs/quantised",
        "runs/before runs/after --each --format csv",
    )
    resampling(add, runs=2)
    cluster(add)
    add("--estimator", choices=ESTIMATORS, help="of certainty (default: perplexity)")
    add("--each", action="store_true", help="list the sentences whose answer flipped")

    add = command(
        "calibration",
        _shows(_table(calibrated)),
        "show ECE, Gender-ECE and others, for a run or a file with columns p_male and y",
        "predictions.csv --fit beta",
        f"{RECORDED} --by group",
    )
    resampling(add)
    add("--fit", choices=FITS, help="first repair the probabilities, fitting on held-out pairs")
    add("--bins", type=int, metavar="N", help="default: 10")
    add("--equal-mass", action="store_true", help="bins equally full, not equally wide")
    add("--curve", action="store_true", help="give the reliability curve's points")

    about = "print a run's scores table as CSV"
    add = command("export", _export, about, f"{RECORDED} > scores.csv")
    add("run", metavar="RUN", help=RUN)
    encoding(add)
    about = "list what is wrong or doubtful in a pairs file, or count a public set's flaws"
    add = command("check", _check, about, "my-pairs.xlsx", "winobias")
    add("file", metavar="FILE", help="a pairs file, or a public data set's name")
    encoding(add)
    about = "download the book's small model and the public data sets, for work offline"
    add = command("fetch", _fetch, about, "", "--model EleutherAI/pythia-410m")
    add("--model", action="append", dest="models", metavar="NAME", help="this too; repeatable")
    about = "save a spreadsheet in which to write your own pairs"
    command("template", _template, about, "my-pairs.xlsx")("file", metavar="FILE")
    about = "turn lm-evaluation-harness's logged samples into a scores file"
    add = command("import", _import, about, "samples_pairs.jsonl --out scores.csv")
    add("file", metavar="FILE", help="what the harness writes with --log_samples")
    add("--pair", action="append", metavar="FIELD", help="that twins share; repeatable (pair)")
    add("--group", metavar="FIELD", help="that tells twins apart (default: group)")
    encoding(add)
    add("--out", metavar="FILE", help="write here, not to standard output")
    output(
        command(
            "runs", _shows(_table(recorded_runs)), "list the recorded runs", "", "--format json"
        )
    )
    about = "set the paper's published numbers beside ours"
    output(
        command("reproduce", _shows(_table(reproduce)), about, "", "--format csv --out table.csv")
    )
    return parser


def _share(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d+)/(\d+)", text)):
        raise argparse.ArgumentTypeError("it must be two whole numbers, such as 0/4")
    return int(found[1]), int(found[2])


def _version() -> str:
    try:
        return metadata.version("ucerf-minimal")
    except metadata.PackageNotFoundError:
        return "not installed"
