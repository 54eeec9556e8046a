"""The book's Sphinx extension: downloads before the chapters run, and the edition after."""

import os
import sys
from pathlib import Path
from typing import Any

from tools import address, deadline, edition
from ucerf_minimal.datasets.download import cache_folder

FETCH = [sys.executable, "-m", "ucerf_minimal", "fetch"]
# Pages show no progress bar, and the hub is not asked again about what has just been fetched.
FOR_CHAPTERS = {"UCERF_BUILDING_SITE": "1", "TQDM_DISABLE": "1", "HF_HUB_OFFLINE": "1"}


def setup(app: Any) -> dict[str, bool]:
    """Sphinx's entry point."""
    app.connect("config-inited", _add_buttons)
    app.connect("builder-inited", lambda _: download_first())
    app.connect("build-finished", _publish)
    return {"parallel_read_safe": True}


def download_first() -> None:
    """Fetch the model and the data sets, and then keep the chapters off the network.

    Licence notices and the hub's warnings go to whoever builds the site, and never into a page.
    """
    deadline.run(FETCH)
    os.environ["UCERF_DATA_DIR"] = str(
        Path(os.environ.get("UCERF_DATA_DIR") or cache_folder()).resolve()
    )
    os.environ.update(FOR_CHAPTERS)


def _add_buttons(_: Any, config: Any) -> None:
    options, repository = config.html_theme_options, address.repository()
    colab = {"colab_url": "https://colab.research.google.com"}
    options["repository_url"] = repository
    options["use_repository_button"] = bool(repository)
    options["launch_buttons"] = colab if repository else {}


def _publish(app: Any, error: Exception | None) -> None:
    if error is None:
        edition.publish(Path(app.outdir))
