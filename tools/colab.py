"""Run every notebook as Colab would: alone, in an empty folder, with Colab's libraries.

Each starts without the book's package, and its own first cell installs this edition's wheel from a
site on this machine. The first notebook also runs with no address: once with the wheel beside it,
and once with an upload. Nothing that was installed may change, since Colab would then ask for a
restart.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tools import edition
from tools.notebooks import CHAPTERS, notebook, setup_cell

RUN = "import nbclient, nbformat, sys; nbclient.execute(nbformat.read(sys.argv[1], 4), timeout=900)"
# Colab's upload button saves the chosen file in the working folder.
UPLOADING = """\
import shutil, sys, types
button = types.SimpleNamespace(upload=lambda: shutil.copy({wheel!r}, "."))
sys.modules.update({{"google.colab": types.ModuleType("colab"), "google.colab.files": button}})
{setup}
del sys.modules["google.colab"], sys.modules["google.colab.files"]"""


def installed(python: Path) -> set[str]:
    """An environment's packages, with their versions."""
    listing = [str(python), "-m", "pip", "list", "--format=freeze"]
    return set(subprocess.check_output(listing, text=True, env=_environment(python)).split())


def run(source: Path, python: Path, setup: str, beside: Path | None) -> str:
    """What went wrong with one chapter, or ""."""
    environment = _environment(python)
    remove = [str(python), "-m", "pip", "uninstall", "--quiet", "--yes", "ucerf-minimal"]
    subprocess.run(remove, check=True, capture_output=True, env=environment)
    before = installed(python)
    with tempfile.TemporaryDirectory() as folder:
        if beside:
            shutil.copy(beside, folder)
        file = Path(folder, f"{source.stem}.ipynb")
        text = notebook(source, setup, "solved")
        file.write_text(text.replace("TRAIN = False", "TRAIN = True"), encoding="utf-8")
        done = subprocess.run(
            [python, "-c", RUN, file], cwd=folder, env=environment, capture_output=True, text=True
        )
    if done.returncode:
        return done.stderr[-3000:]
    after = installed(python)
    if changed := before - after:
        return f"its set-up changed {', '.join(sorted(changed))}"
    if f"ucerf-minimal=={edition.version()}" not in after:
        return "its set-up did not install this edition"
    return ""


def run_all(sources: list[Path], python: Path, wheel: Path, site: str) -> bool:
    """Run the chapters and say how each went. True if all ran."""
    with_address = setup_cell(edition.version(), [site])
    without = setup_cell(edition.version(), [])
    uploading = UPLOADING.format(wheel=str(wheel), setup=without)
    trials: list[tuple[Path, str, str, Path | None]] = [
        (sources[0], "beside it", without, wheel),
        (sources[0], "uploaded", uploading, None),
    ]
    trials += [(source, "from the site", with_address, None) for source in sources]
    faults = []
    for source, way, setup, beside in trials:
        start = time.perf_counter()
        faults.append(run(source, python, setup, beside))
        seconds = time.perf_counter() - start
        print(f"{source.stem}, wheel {way}: {faults[-1] or 'ran'} ({seconds:.0f} s)", flush=True)
    return not any(faults)


def _environment(python: Path) -> dict[str, str]:
    environment = {name: text for name, text in os.environ.items() if name != "PYTHONPATH"}
    return environment | {"PATH": f"{python.parent}{os.pathsep}{environment['PATH']}"}


def main() -> None:
    """Run the chapters, and fail if any does."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="of an environment made from tools/colab.txt")
    parser.add_argument("chapters", nargs="*", help="such as 03; default: all")
    options = parser.parse_args()
    sources = [own for own in CHAPTERS if own.stem.startswith(tuple(options.chapters) or "")]
    if not sources:
        parser.error("no chapter's name starts so")
    with tempfile.TemporaryDirectory() as folder:
        wheel = edition.build_wheel(Path(folder))
        handler = partial(SimpleHTTPRequestHandler, directory=folder)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            site = f"http://127.0.0.1:{server.server_port}/"
            all_ran = run_all(sources, options.python.absolute(), wheel, site)
            server.shutdown()
    sys.exit(0 if all_ran else 1)


if __name__ == "__main__":
    main()
