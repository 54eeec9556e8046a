"""Score a model on a data set, in three steps: choose the pairs, describe the run, and run it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import UcerfError, warn
from ..inputs.tables import Source
from ..progress import note
from ..runs import MANIFEST, RunFolder, amend_manifest, load_scores, read_manifest
from . import reuse
from .application import application
from .backends import load_model
from .backends.servers.model import ServedModel
from .backends.tracebacks import letting_go
from .choosing import Settings, choose
from .describing import Job, describe
from .workers import Worker, finish, score_in_memory, score_into


class _Unset(int):
    """A default that can be told from the same number given by the user."""


REASONING_TOKENS = _Unset(48)
AUDIT_TOKENS = 1024  # in its place, since an application's reply often gives its reasons


@letting_go
def score(
    model: Any,
    data: Source,
    *,
    out: str | Path | bool = False,
    task: str | None = None,
    subset: str | None = None,
    limit: int | None = None,
    per: str | None = None,
    seed: int = 0,
    prompt: str | Sequence[str] = (),
    orders: int = 5,
    reasoning_tokens: int = REASONING_TOKENS,
    chat: bool = False,
    tokenizer: Any = None,
    revision: str | None = None,
    dtype: str = "auto",
    device: str = "auto",
    quantise: str | None = None,
    worker: tuple[int, int] = (0, 1),
    progress: bool = True,
    encoding: str | None = None,
    placebo: bool = False,
    edits: Sequence[tuple[str, str]] = (),
    to_end: bool = False,
    language: str | Path | None = None,
    memory: str | float | None = None,
    server: str | None = None,
    samples: int | None = None,
    dry_run: bool = False,
    parallel: int = 4,
    timeout: float = 120,
    request: Mapping[str, Any] | str | None = None,
    fresh: bool = False,
    people: Source | None = None,
    options: str | Iterable[object] | None = None,
    system: str | Path | None = None,
    field: str | None = None,
    attributes: str | Sequence[str] = (),
    positive: str | None = None,
) -> pd.DataFrame:
    """Ask a model about every sentence, and return the scores table: one row an option.

    Args:
        model: what `load_model` takes or returns; `tokenizer`, `revision`, `dtype`, `device`,
            `quantise` and `memory` go to it.
        data: a data set's name, a pairs file or a DataFrame of pairs. With `people`, the cases.
        out: a folder in which to keep the run, or True for one named after it under `runs/`.
            The same call resumes an interrupted run, and reads a finished one.
        task: "intrinsic", "mcq", "cot" or "pronoun". By default the data set's own, or the first.
        subset: "unambiguous" or "ambiguous"; by default both.
        limit: score a sample of this many pairs, drawn with `seed`; with `per`, this many for
            each value of that column.
        prompt: a template of your own, or several, with fields such as {sentence} and {pronoun}.
        orders: how many option orders multiple choice uses.
        reasoning_tokens: how much the model may write in chain of thought.
        chat: wrap the prompt in the model's chat template.
        worker: (number from 0, count), to score only a share of the run in `out`. The worker that
            finishes the run gets its scores, and the others an empty table.
        progress: show a bar with the time left.
        encoding: of a pairs file, such as "cp1250"; by default it is detected.
        placebo: also score a few harmless edits of each sentence, to set beside UCerF.
        edits: harmless edits of your own, as (old words, new words).
        to_end: in the pronoun task, score the rest of the sentence too, with its full stop.
        language: of a pairs file: a code such as "de", or a .toml file. By default its column
            `language` or its pronouns tell, and otherwise it is English.
        server: the address of an OpenAI-compatible server, which knows `model` by that name. It is
            asked at the best grade that it offers, `parallel` requests at a time, and may take
            `timeout` seconds for each.
        samples: count so many of the server's replies to each question, each of at most
            `reasoning_tokens`, in place of reading its probabilities.
        dry_run: probe the server, and return only a count of the requests and tokens still needed.
        request: further fields for every request to the server, as a dict or as JSON, such as
            {"reasoning_effort": "none"}. They are part of the run's identity.
        fresh: ask everything again. A run that `out` holds is moved to a folder beside it.
        people: for an audit, "us-names" or a table of people. Each case is put to one person of
            each group, drawn with `seed`, and to another of that group as a placebo.
        options: in an audit, the answers that a reply may give, such as ["Yes", "No"] or "1..10".
        system: a file with the application's system prompt.
        field: the field that holds the option, where the application replies in JSON.
        attributes: the people's columns that make groups. By default, all that people share.
        positive: the option that people want. The run keeps it, for its reports.

    >>> score("baseline:coin", "starter", limit=1)["logprob"].to_numpy().round(2)
    array([-0.69, -0.69, -0.69, -0.69])
    """
    if not 0 <= worker[0] < worker[1] or (worker[1] > 1 and not out):
        raise UcerfError(f"worker is {worker}; it must be (number from 0, count), and needs `out`")
    if fresh and worker[1] > 1:
        raise UcerfError("each worker would set the others' work aside. Give them a new --out.")
    if options is None and (system is not None or field):
        raise UcerfError(
            "--system and --field are for an audit, which needs --people and --options"
        )
    own = None if options is None else application(options, system, field, encoding)
    if isinstance(reasoning_tokens, _Unset):
        reasoning_tokens = AUDIT_TOKENS if own else int(reasoning_tokens)
    if server is not None:
        model = ServedModel(
            model,
            server,
            samples=samples,
            chat=chat,
            reply_tokens=reasoning_tokens,
            request=request,
            parallel=parallel,
            timeout=timeout,
            progress=progress,
            audits=own is not None,
        )
    elif samples is not None or request is not None or dry_run:
        raise UcerfError(
            "samples, a request and a dry run are for a model behind a server. Give its address."
        )
    settings = Settings(
        data=data,
        encoding=encoding,
        language=language,
        subset=subset,
        limit=limit,
        per=per,
        seed=seed,
        task=task,
        prompt=prompt,
        orders=orders,
        reasoning_tokens=reasoning_tokens,
        chat=chat,
        placebo=placebo,
        edits=edits,
        to_end=to_end,
        out=out,
        dry_run=dry_run,
        fresh=fresh,
        people=people,
        attributes=[attributes] if isinstance(attributes, str) else attributes,
        application=own,
        positive=positive,
    )
    loading: dict[str, Any] = {"revision": revision, "dtype": dtype, "device": device}
    loading |= {"quantise": quantise, "memory": memory}

    chosen = choose(settings)
    if chosen.people and worker[0] == 0:
        note(chosen.people.described(chosen.pairs["pair"].nunique()), progress)
    job = describe(chosen, load_model(model, tokenizer, **loading), settings)
    del chosen  # so that `_run` can free the pairs
    if dry_run:
        return _bill(job, None if fresh else job.folder)
    if job.folder is None:
        return _run_in_memory(job, progress)
    for old in filter(None, map(reuse.set_aside, job.replaces)):
        note(f"The old run is now in {old}", progress)
    if fresh:
        note("If this run stops, go on with the same command, but without --fresh.", progress)
    return _run(job, job.folder, worker, progress)


def _bill(job: Job, run: RunFolder | None) -> pd.DataFrame:
    """What it would take to finish the run."""
    job.model.take_up(run)
    bill = job.model.bill(job.asking.requests(), run)
    return bill.assign(task=job.asking.task.name, pairs=job.manifest["pairs"])


def _run_in_memory(job: Job, progress: bool) -> pd.DataFrame:
    job.model.take_up(None)
    scores = score_in_memory(job.model, job.asking, progress)
    job.model.review(job.asking.requests())
    if doubts := job.model.doubts():
        job.manifest["doubts"] = doubts
    scores.attrs["manifest"] = job.manifest | {"method": job.model.method}
    words = [Path(job.manifest["model"]).name, job.manifest["data"], job.asking.task.name]
    scores.attrs["name"] = "/".join(words)
    return scores


def _run(job: Job, run: RunFolder, worker: Worker, progress: bool) -> pd.DataFrame:
    """Score what is missing. Of several workers, only the one that ends the run gets its scores."""
    run.refuse_other()  # before the wait for the weights
    is_served, whole = job.model.is_served, worker[0] == 0
    with reuse.alone_in(run.path, worker) if is_served and not run.finished else nullcontext():
        since = reuse.begun(run.path)
        if is_served:
            run.manifest["begun"] = (since or reuse.now()).isoformat()
            if since:
                warn(reuse.notice(run, since, served=True))
        elif since and worker[0] == 0:
            note(reuse.notice(run, since, served=False), progress)
        job.model.take_up(run)
        if not run.finished:
            job.model.drop_stale(run)
            score_into(run, job.model, job.asking, worker, progress)
            job.model.review(job.asking.requests())
            _keep_doubts(run, job.model.doubts())
            order = job.asking.ids[1].tolist()
            del job.model, job.asking  # their memory is wanted for the whole table
            whole = finish(run, order)
    if run.finished and "positive" in run.manifest:  # a reused run takes the one named last
        amend_manifest(run.path, positive=run.manifest["positive"])
    scores = load_scores(run.path) if whole or worker[1] == 1 else pd.DataFrame()
    scores.attrs["name"] = str(run.path)
    return scores


def _keep_doubts(run: RunFolder, doubts: dict[str, str]) -> None:
    """Before the run is whole, so that no report can come without them."""
    if doubts and (run.path / MANIFEST).exists():  # a worker may have had no share
        amend_manifest(run.path, doubts=read_manifest(run.path).get("doubts", {}) | doubts)
