"""Run a command that uses the network, and stop it with a message if it does not end.

pip, uv and npm give up on a silent server by themselves, but not on one that trickles. This file
needs only the standard library, since it runs before anything is installed.
"""

import os
import subprocess
import sys
from pathlib import Path

SECONDS = float(os.environ.get("UCERF_DEADLINE") or 3600)


def too_long(what: str, seconds: float) -> str:
    """What to tell someone whose download has been stopped."""
    return (
        f"Stopped {what} after {seconds:g} seconds. Check the connection. "
        "If it is only slow, set UCERF_DEADLINE to more seconds."
    )


def run(command: list[str], folder: Path | None = None) -> None:
    """Run `command`, and exit with a message if it fails or takes too long."""
    shown = f"`{' '.join(command)}`"
    try:
        done = subprocess.run(command, cwd=folder, timeout=SECONDS)
    except subprocess.TimeoutExpired:
        sys.exit(too_long(shown, SECONDS))
    if done.returncode:
        sys.exit(f"{shown} failed. It needs a connection the first time that it runs.")


if __name__ == "__main__":
    run(sys.argv[1:])
