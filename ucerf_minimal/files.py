"""Where the shipped data lies, and how a file is written without ever being half there."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

from .errors import UcerfError

_PACKAGE = Path(__file__).parent
# A wheel carries the checkout's top-level data/ inside the package.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"


def write_atomically(path: Path, content: bytes, overwrite: bool = True) -> bool:
    """Put all of `content` at `path`, or leave it as it was. False if it was not to be replaced."""
    is_stream = path.exists() and not (path.is_file() or path.is_dir())  # such as a pipe
    path = path.resolve() if path.is_symlink() and not is_stream else path
    temporary = path.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        if is_stream and overwrite:
            path.write_bytes(content)
            return True
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if not overwrite:
            try:
                os.link(temporary, path)  # of several processes, only one can succeed
                return True
            except OSError:  # the file is there, or this disk has no links, as Google Drive
                if path.exists():
                    return False
        temporary.replace(path)
        return True
    except OSError as error:
        raise UcerfError(
            f"cannot write {path}: {error.strerror}. What was saved before is intact; "
            "fix this and run the same command again."
        ) from error
    finally:
        with suppress(OSError):
            temporary.unlink()
