"""Where the book is published. Each function gives "" if that is not known."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
# https://github.com/OWNER/NAME or git@github.com:OWNER/NAME.git. A login before it is dropped.
GITHUB = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?(?:ssh\.|www\.)?github\.com(?::\d+/|[:/])"
    r"([\w-]+/[\w.-]+?)(?:\.git)?/?",
    re.IGNORECASE,
)


def repository(root: Path = ROOT) -> str:
    """The book's page on GitHub: from `_config.yml`, or else from the clone's remotes."""
    settings = yaml.safe_load((root / "_config.yml").read_text(encoding="utf-8"))
    for url in [settings["repository"]["url"], *_remotes(root)]:
        if found := GITHUB.fullmatch(url):
            return f"https://github.com/{found[1]}"
    return ""


def site(root: Path = ROOT) -> str:
    """The site's address: `UCERF_SITE_URL`, or else where GitHub Pages would serve it."""
    if chosen := os.environ.get("UCERF_SITE_URL"):
        return chosen.rstrip("/") + "/"
    page = repository(root)
    if not page:
        return ""
    owner, name = page.split("/")[-2:]
    host = f"{owner.lower()}.github.io"
    return f"https://{host}/" if name.lower() == host else f"https://{host}/{name}/"


def wheel_folders(root: Path = ROOT) -> list[str]:
    """Where a notebook looks for its wheel: the site, then the release that keeps old editions."""
    folders = []
    if home := site(root):
        folders.append(f"{home}wheels/")
    if page := repository(root):
        folders.append(f"{page}/releases/download/editions/")
    return folders


def _remotes(root: Path) -> list[str]:
    """The addresses of the clone's remotes, with `origin` first."""
    if not shutil.which("git") or not (root / ".git").exists():
        return []
    command = ["git", "-C", str(root), "config", "--get-regexp", r"^remote\..*\.url$"]
    listing = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    lines = listing.stdout.splitlines()
    lines.sort(key=lambda line: not line.startswith("remote.origin."))
    return [line.partition(" ")[2] for line in lines]
