"""The options that several commands share. `add` is a command's `add_argument`."""

from collections.abc import Callable
from typing import Any

from ..documents.formats import FORMATS
from ..inputs.language import SHIPPED
from ..kinds import KINDS
from ..scoring.backends import SMALL

Command = Callable[..., Any]  # takes a name, a function, a line of help and examples; gives `add`
RUN = "a run's folder, a scores file, or a recorded run's name"
FIRST_RUN = f"--model {SMALL} --data starter"
RECORDED = "pythia-1b/winobias/intrinsic"


def output(add: Any, more: str = "") -> None:
    add("--format", choices=FORMATS, help="default: text")
    add("--out", metavar="FILE", help=f"write here, not to standard output{more}")


def encoding(add: Any) -> None:
    add("--encoding", metavar="NAME", help="of a file that is not Unicode, such as cp1250")


def language(add: Any) -> None:
    about = f"of a pairs file: {', '.join(SHIPPED)}, or a .toml file that describes another"
    add("--language", metavar="CODE", help=about)


def positive(add: Any) -> None:
    about = "the outcome that people want, such as Yes; with --kind rating, the end that they want"
    add("--positive", metavar="OPTION", help=about)


def replies(add: Any) -> None:
    about = "all that a logged reply was allowed to be, such as Yes No, or 1..10"
    add("--options", nargs="+", metavar="OPTION", help=about)
    add("--field", metavar="NAME", help="where replies are JSON, the field that holds the option")


def kind(add: Any) -> None:
    add("--kind", choices=KINDS, help="of study (default: as the options suggest)")


def auditing(add: Any) -> None:
    add(
        "--groups",
        metavar="ATTRIBUTE",
        help="of crossed attributes, compare only this one's groups",
    )
    add("--reference", metavar="GROUP", help="set each of the other groups against this one")
    about = "the largest gap to accept; exits with 0 within it, 1 beyond it and 3 if undecided"
    add("--tolerance", type=float, metavar="SIZE", help=about)


def cluster(add: Any) -> None:
    add("--cluster", metavar="COLUMN", help="resample this column's values, and not pairs")


def resampling(add: Any, runs: int | str = "+") -> None:
    add("runs", nargs=runs, metavar="RUN", help=RUN)
    add("--by", metavar="COLUMN", help="report each value of this column apart")
    add("--resamples", type=int, metavar="N", help="size of the bootstrap (default: 2000)")
    add("--seed", type=int, metavar="N", help="of the bootstrap (default: 0)")
    encoding(add)
    output(add, "; a .pdf, .svg or .png is a figure")
    add("--method", action="store_true", help="add a paragraph of method, for a paper")
