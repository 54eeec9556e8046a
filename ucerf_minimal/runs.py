"""A run on disk: a manifest, and scores that are saved part by part until they are whole.

    manifest.json    what was run, and with what
    parts-<id>/      while unfinished: one CSV file for each chunk of pairs
    scores.csv.gz    when finished
    replies/         from a server: each of its replies

Every file appears atomically, so a run survives being killed at any moment.

The format version is 1, or 2 with placebos, which a reader of version 1 would take for wordings. An
audit is 2 as well. A chat with a server is 3, as earlier readers would miss its bounds and noise.
"""

import hashlib
import io
import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import pandas as pd

from .errors import UcerfError, refuse
from .files import DATA, write_atomically
from .inputs import logs
from .inputs.file_formats import Upload
from .inputs.scores import REQUIRED, checked_scores, write_scores
from .inputs.sizes import need_few_groups
from .inputs.tables import Source, blocks, parse_table
from .schema import Manifest
from .spreadsheets import unguard

FORMAT_VERSION = 1
WITH_PLACEBOS = 2  # so that the first release, which would average them in, refuses such a run
FROM_A_CHAT = 3  # whose bounds, noise and refusals earlier releases would take for exact scores
MANIFEST, SCORES = "manifest.json", "scores.csv.gz"
AGGREGATES = "calibration.json"  # what a recorded run keeps in place of labels that are not ours
RECORDED = DATA / "runs"


def load_scores(
    run: Source,
    encoding: str | None = None,
    *,
    options: logs.Options | None = None,
    field: str | None = None,
) -> pd.DataFrame:
    """The scores table of a run's folder, a scores file, a recorded run's name or a DataFrame.

    A run's manifest comes with it, as `.attrs["manifest"]`. A file's `encoding`, such as "cp1250",
    is detected unless it is given. A replies file is counted, and needs the `options` and any
    `field`, as in `report`.

    In a scores file, a pair with a missing twin is an error, and so is a placeholder such as −9999.
    If no sentence has a twin, the file gets only the metrics that need no pairs. In CSV that we
    write, text that a spreadsheet would run as a formula has an apostrophe before it, which is
    taken off here. So an exported run gives the same report, but no longer says if it is a sample.

    >>> load_scores("pythia-1b/winobias/intrinsic").columns[:5].tolist()
    ['pair', 'group', 'option', 'logprob', 'correct']
    """
    if isinstance(run, pd.DataFrame):
        scores = _read(run, encoding, options, field)
        scores.attrs = dict(run.attrs)
        return scores
    path = run if isinstance(run, Upload) else locate(run)
    if isinstance(path, Upload) or not path.is_dir():
        return _read(path, encoding, options, field)
    manifest = read_manifest(path)
    if not (path / SCORES).exists():
        raise UcerfError(
            f"{run} is unfinished: {len(RunFolder(path, manifest).done())} of {manifest['pairs']} "
            "pairs are scored. Run the same score command again to finish it."
        )
    remedy = f"Delete its {SCORES} and run the same score command again."
    try:  # our own file needs no guessing, and no limit on its size
        if path.is_relative_to(RECORDED):
            scores = _recorded_scores((path / SCORES).read_bytes()).copy()
        else:
            scores = checked_scores(unguard(_read_text(path / SCORES)))
    except (ValueError, LookupError, OSError, EOFError, zlib.error) as error:
        cause = str(error).splitlines()[0][:120]
        raise UcerfError(
            f"{run} is damaged: its {SCORES} cannot be read ({cause}). {remedy}"
        ) from error
    if (found := scores["pair"].nunique()) != manifest["pairs"]:
        raise UcerfError(
            f"{run} is damaged: it holds {found} pairs, and its manifest says {manifest['pairs']}. "
            + remedy
        )
    scores.attrs["manifest"] = manifest
    return scores


def _read(
    source: Source, encoding: str | None, options: logs.Options | None, field: str | None
) -> pd.DataFrame:
    """A table of scores or of replies, as its columns tell."""
    forms = {"A scores file": REQUIRED, "A replies file": logs.REQUIRED}
    table, problems, form = parse_table(source, forms, encoding)
    refuse(problems)
    if not isinstance(source, pd.DataFrame):  # which may be a run's own, of any size
        need_few_groups(table := unguard(table))
    if forms[form] is logs.REQUIRED:
        return logs.counted(table, options, field)
    return checked_scores(table)


def locate(run: str | Path) -> Path:
    """The file or folder that `run` names. One of the user's comes before a recorded run."""
    if Path(run).exists():
        return Path(run)
    if (RECORDED / run / MANIFEST).is_file():
        return RECORDED / run
    raise UcerfError(f"{str(run)!r} is no file, folder or recorded run. `ucerf runs` lists those.")


def recorded_runs() -> pd.DataFrame:
    """The runs that ship with the package. `pairs` is below `pairs_in_data` for a sample."""
    rows = []
    for path in sorted(RECORDED.glob(f"*/*/*/{MANIFEST}")):
        manifest = read_manifest(path.parent)
        rows.append(
            {"run": path.parent.relative_to(RECORDED).as_posix()}
            | {key: manifest[key] for key in ("model", "data", "pairs", "pairs_in_data")}
            | {key: manifest["identity"][key] for key in ("task", "dtype")}
        )
    return pd.DataFrame(rows)


def read_manifest(folder: Path) -> Manifest:
    """A run's manifest, if this release can read the run."""
    path = folder / MANIFEST
    try:
        manifest: Manifest = json.loads(path.read_text(encoding="utf-8"))
        version = int(manifest["format_version"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UcerfError(f"{folder} is not a run: its {MANIFEST} is missing or damaged") from error
    if version > FROM_A_CHAT:
        raise UcerfError(f"{folder} has format version {version}. Upgrade the package to read it.")
    if not {"identity", "pairs"} <= manifest.keys():
        raise UcerfError(f"{folder} is not a run: its {MANIFEST} is incomplete")
    return manifest


def belongs_to_a_run(path: Path) -> bool:
    """Whether a path is that of a run's manifest, scores or parts."""
    in_parts = path.parent.name.startswith("parts-")
    folder = path.parent.parent if in_parts else path.parent
    return (in_parts or path.name in (MANIFEST, SCORES, AGGREGATES)) and (
        folder / MANIFEST
    ).exists()


def digest(value: object) -> str:
    """The sha256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def write_manifest(folder: Path, manifest: Manifest, overwrite: bool = True) -> None:
    """Save a run's manifest."""
    write_atomically(folder / MANIFEST, (json.dumps(manifest, indent=2) + "\n").encode(), overwrite)


def amend_manifest(folder: Path, **fields: Any) -> None:
    """Set some fields that change no score. A run that has them already is not written to."""
    stored = read_manifest(folder)
    if (amended := cast(Manifest, stored | fields)) != stored:
        write_manifest(folder, amended)


def write_whole(folder: Path, scores: pd.DataFrame, overwrite: bool = True) -> bool:
    """Save a finished run's scores. The same scores give the same bytes."""
    packer = zlib.compressobj(9, wbits=31)  # gzip, with no time in its header
    lines = (write_scores(rows, header=not n) for n, rows in enumerate(blocks(scores)))
    content = b"".join(packer.compress(text.encode()) for text in lines) + packer.flush()
    return write_atomically(folder / SCORES, content, overwrite)


def _read_text(file: Path | io.BytesIO) -> pd.DataFrame:
    return pd.read_csv(file, dtype=str, keep_default_na=False)


@lru_cache(maxsize=32)  # a chapter asks for the same few runs again and again
def _recorded_scores(packed: bytes) -> pd.DataFrame:
    return checked_scores(unguard(_read_text(io.BytesIO(zlib.decompress(packed, wbits=31)))))


def _part_name(pairs: list[str]) -> str:
    return f"{digest(pairs)[:16]}.csv"


def _pairs_in_part(file: Path) -> list[str]:
    """Each row's pair; nothing if a power cut or a bad copy has damaged the part."""
    content = file.read_bytes()
    if not content.endswith(b"\n") or b"\0" in content:
        return []
    try:
        pairs = _read_text(io.BytesIO(content))["pair"].tolist()
    except (ValueError, KeyError):
        return []
    return pairs if file.name == _part_name(pairs) else []  # the name shows that no row is lost


class RunFolder:
    """The folder of one run. The manifest's `identity` is all that could change a score.

    Several processes may hold the same folder at once, so any file but the manifest can vanish.
    """

    def __init__(self, path: Path, manifest: Manifest) -> None:
        self.path, self.manifest = path, manifest
        self.parts = path / f"parts-{digest(manifest['identity'])[:12]}"
        self._seen: set[str] = set()
        self._done: set[str] = set()

    def refuse_other(self) -> None:
        """Refuse a folder that holds anything but this run."""
        occupied = self.path.is_file() or any(self.path.glob("[!.]*"))
        if (self.path / MANIFEST).exists():
            stored, wanted = read_manifest(self.path)["identity"], self.manifest["identity"]
            if changed := [key for key in wanted | stored if stored.get(key) != wanted.get(key)]:
                raise UcerfError(
                    f"{self.path} holds another run, which differs in: {', '.join(changed)}. "
                    "Nothing was changed; choose another folder, or add --fresh."
                )
        elif occupied:
            raise UcerfError(f"{self.path} exists and is not a run. Choose a new or empty folder.")

    def claim(self) -> None:
        """Start the run here, or take it up again."""
        self.refuse_other()
        if not (self.path / MANIFEST).exists():
            with self._unless_overtaken():
                write_manifest(self.path, self.manifest, overwrite=False)
            self.refuse_other()  # another command may have got there first

    @property
    def finished(self) -> bool:
        """Whether every pair is scored."""
        return (self.path / SCORES).exists()

    def done(self) -> set[str]:
        """The pairs that an unfinished run has saved. Those of a damaged part are scored again."""
        with self._unless_overtaken():
            for name in self._names() - self._seen:
                if pairs := _pairs_in_part(self.parts / name):
                    self._done.update(pairs)
                    self._seen.add(name)
        return self._done

    def add(self, scores: pd.DataFrame) -> None:
        """Save the scores of some whole pairs."""
        name = _part_name(scores["pair"].tolist())
        with self._unless_overtaken():
            text = scores.to_csv(index=False, lineterminator="\r\n")  # this gets a cell's \r quoted
            write_atomically(self.parts / name, text.encode())

    def finish(self, join: Callable[[list[pd.DataFrame]], pd.DataFrame]) -> bool:
        """If every pair is saved, put the whole table in place of the parts.

        Where several processes do so at once, the result is True for only one of them.
        """
        first = False
        with self._unless_overtaken():
            if not self.finished and len(self.done()) >= self.manifest["pairs"]:
                self.refuse_other()
                scores = join([_read_text(self.parts / name) for name in sorted(self._seen)])
                first = write_whole(self.path, scores, overwrite=False)
        if self.finished:
            shutil.rmtree(self.parts, ignore_errors=True)
            for leftover in self.path.glob(".*.tmp"):  # from a command killed while writing
                leftover.unlink(missing_ok=True)
        return first

    def _names(self) -> set[str]:
        names = os.listdir(self.parts) if self.parts.is_dir() else []  # noqa: PTH208 (far faster)
        return {name for name in names if name.endswith(".csv") and name[0] != "."}

    @contextmanager
    def _unless_overtaken(self) -> Iterator[None]:
        """A file that vanishes is no fault if another process has finished the run meanwhile."""
        try:
            yield
        except (OSError, UcerfError):
            if not self.finished:
                raise
