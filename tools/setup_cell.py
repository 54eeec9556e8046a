# @title Set-up: this installs the book's package, where that is needed
import importlib.metadata
import importlib.util
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EDITION = ""  # the version that this notebook was made for; if blank, any will do
ADDRESSES: list[str] = []  # where its wheel is published
WHEEL = f"ucerf_minimal-{EDITION or '*'}-py3-none-any.whl"


def _is_installed() -> bool:
    found = importlib.util.find_spec("ucerf_book")
    if found is None:
        return False
    in_a_clone = Path(str(found.origin)).parents[1].name == "book"
    return in_a_clone or EDITION in ("", importlib.metadata.version("ucerf-minimal"))


def _pip(*arguments: str, seconds: float) -> str:
    """Run pip. Returns what went wrong, or ""."""
    command = [sys.executable, "-m", "pip", *arguments, "--quiet", "--timeout=15", "--retries=1"]
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=seconds)
    except subprocess.TimeoutExpired:
        return f"pip had not finished after {seconds:g} seconds. Check the connection."
    return (done.stderr[-1500:] or "pip failed.") if done.returncode else ""


def _wheel_in(folder: Path) -> Path | None:
    wheels = folder.glob(f"ucerf_minimal-{EDITION}*-py3-none-any*.whl")
    return max(wheels, key=lambda file: file.stat().st_mtime, default=None)


def _find_wheel(downloads: Path) -> Path:
    """From beside the notebook, or else from the book's site, or else from an upload."""
    if wheel := _wheel_in(Path.cwd()):
        return wheel
    for address in ADDRESSES:
        _pip("download", "--no-deps", f"--dest={downloads}", address + WHEEL, seconds=180)
        if wheel := _wheel_in(downloads):
            return wheel
        print(f"Could not download {address}{WHEEL}")
    advice = (
        f"This notebook needs the file {WHEEL}. Get it from the welcome page of the book's site, "
        "under 'Run it', or from your lecturer. In a clone, `make wheel` builds it."
    )
    if "google.colab" in sys.modules:
        print(advice, "Upload it here.")
        importlib.import_module("google.colab.files").upload()
    if wheel := _wheel_in(Path.cwd()):
        return wheel
    raise SystemExit(f"{advice} Put it in {Path.cwd()}, and run this cell again.")


def _install() -> None:
    if "ucerf_minimal" in sys.modules:
        raise SystemExit("Another edition is in use. Restart the session, and run this cell again.")
    with tempfile.TemporaryDirectory() as folder:
        found = _find_wheel(Path(folder))
        wheel = Path(folder, re.sub(r"-any.*", "-any.whl", found.name))  # no " (1)" from a browser
        if found != wheel:
            shutil.copy(found, wheel)
        print(f"Installing {wheel.name}")
        if fault := _pip("install", f"{wheel}[book]", seconds=3600):
            raise SystemExit(f"Could not install the book's package.\n{fault}")
    importlib.invalidate_caches()


if not _is_installed():
    _install()
