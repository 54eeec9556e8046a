"""Run every notebook as Colab would: alone, in an empty folder, with Colab's libraries.

Each starts without the book's package, and its own first cell installs that from this repository's
last commit. Nothing that was installed may change, since Colab would then ask for a restart.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tools.notebooks import CHAPTERS, ROOT, notebook

RUN = "import nbclient, nbformat, sys; nbclient.execute(nbformat.read(sys.argv[1], 4), timeout=900)"


def installed(python: Path) -> set[str]:
    """An environment's packages, with their versions."""
    listing = [str(python), "-m", "pip", "list", "--format=freeze"]
    return set(subprocess.check_output(listing, text=True).split())


def run(source: Path, python: Path, before: set[str]) -> str:
    """What went wrong with one chapter, or ""."""
    remove = [str(python), "-m", "pip", "uninstall", "--quiet", "--yes", "ucerf-minimal"]
    subprocess.run(remove, check=True, capture_output=True)
    environment = {name: text for name, text in os.environ.items() if name != "PYTHONPATH"}
    environment["PATH"] = f"{python.parent}{os.pathsep}{environment['PATH']}"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"{source.stem}.ipynb")
        text = notebook(source, ROOT.as_uri(), "solved")
        file.write_text(text.replace("TRAIN = False", "TRAIN = True"), encoding="utf-8")
        done = subprocess.run(
            [python, "-c", RUN, file], cwd=folder, env=environment, capture_output=True, text=True
        )
    if done.returncode:
        return done.stderr[-3000:]
    changed = before - installed(python)
    return f"its set-up changed {', '.join(sorted(changed))}" if changed else ""


def main() -> None:
    """Run the chapters, and fail if any does."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="of an environment made from tools/colab.txt")
    parser.add_argument("chapters", nargs="*", help="such as 03; default: all")
    options = parser.parse_args()
    python, failed = options.python.absolute(), False
    before = {entry for entry in installed(python) if not entry.startswith("ucerf")}
    for source in CHAPTERS:
        if source.stem.startswith(tuple(options.chapters) or ""):
            start, fault = time.perf_counter(), run(source, python, before)
            print(
                f"{source.stem}: {fault or 'ran'} ({time.perf_counter() - start:.0f} s)", flush=True
            )
            failed |= bool(fault)
    sys.exit(failed)


if __name__ == "__main__":
    main()
