import hashlib
import threading
from functools import partial
from http.server import HTTPServer

import pytest
from browsing import Quiet, serving
from helpers import write

import ucerf_minimal as um
from ucerf_minimal.datasets import download


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A file on a loopback server, at the second of a set's two addresses."""
    handler = partial(Quiet, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}/"
        source = {"addresses": [root + "gone/", root], "licence": "CC0", "credit": "A test"}
        source["sha256"] = {"a.txt": hashlib.sha256(b"hello").hexdigest()}
        monkeypatch.setattr(download, "sources", lambda: {"toy": source})
        monkeypatch.delenv("UCERF_DATA_DIR", raising=False)
        monkeypatch.setenv("UCERF_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield write(tmp_path / "a.txt", "hello")
        server.shutdown()


def test_downloads_once_and_states_the_licence(served, capsys):
    assert download.fetch("toy", "a.txt") == "hello"
    assert capsys.readouterr().err == "Downloading toy (A test).\nLicence: CC0\n"
    assert (served.parent / "cache/toy/a.txt").stat().st_mode & 0o044 == 0o044
    served.unlink()
    assert download.fetch("toy", "a.txt") == "hello"
    assert capsys.readouterr().err == ""


def test_a_damaged_cache_is_fetched_again(served):
    download.fetch("toy", "a.txt")
    write(served.parent / "cache/toy/a.txt", "hel")
    assert download.fetch("toy", "a.txt") == "hello"


def test_a_changed_file_is_refused_and_not_cached(served):
    write(served, "tampered")
    with pytest.raises(um.UcerfError, match="checksum mismatch"):
        download.fetch("toy", "a.txt")
    assert list(served.parent.glob("cache/toy/*")) == []


def test_a_missing_file_says_what_to_do(served):
    served.unlink()
    with pytest.raises(download.DataUnavailable, match=r"404.*UCERF_DATA_DIR"):
        download.fetch("toy", "a.txt")


def test_a_data_folder_replaces_the_download_and_is_checked(served, monkeypatch):
    monkeypatch.setenv("UCERF_DATA_DIR", str(served.parent))
    with pytest.raises(download.DataUnavailable, match="unset UCERF_DATA_DIR"):
        download.fetch("toy", "a.txt")
    (served.parent / "toy").mkdir()
    write(served.parent / "toy/a.txt", "other")
    with pytest.raises(um.UcerfError, match=r"checksum mismatch for .*toy/a\.txt"):
        download.fetch("toy", "a.txt")


def test_a_cache_from_the_first_release_is_read(served):
    served.unlink()
    (served.parent / "cache/toy").mkdir(parents=True)
    write(served.parent / "cache/toy/a.txt", "hello")
    assert download.fetch("toy", "a.txt") == "hello"


def test_a_quick_failure_is_tried_again_and_the_licence_still_stated(served, capsys):
    served.unlink()
    with pytest.raises(download.DataUnavailable):
        download.fetch("toy", "a.txt")
    write(served, "hello")
    assert download.fetch("toy", "a.txt") == "hello"
    assert "Licence: CC0" in capsys.readouterr().err


def test_a_cache_that_cannot_be_written_is_not_blamed_on_the_network(served, monkeypatch):
    monkeypatch.setenv("UCERF_CACHE_DIR", str(served))
    with pytest.raises(um.UcerfError, match=r"cannot write .*UCERF_CACHE_DIR"):
        download.fetch("toy", "a.txt")


@pytest.mark.parametrize(
    ("drip", "limit", "message"),
    [(b"", "SILENCE", "no answer"), (b"H", "DEADLINE", "not finished")],
    ids=["silent", "trickling"],
)
def test_a_stalled_server_is_given_up_and_asked_only_once(
    served, monkeypatch, drip, limit, message
):
    asked, over = [], threading.Event()

    class Stalled(Quiet):
        def do_GET(self):
            asked.append(self.path)
            while not over.wait(0.05):
                self.wfile.write(drip)

    monkeypatch.setattr(download, limit, 1)
    monkeypatch.setattr(download, "LONG_WAIT", 0.5)
    monkeypatch.setattr(download, "_resting_until", {})
    with serving(served.parent, Stalled) as root:
        download.sources()["toy"]["addresses"] = [root, root + "mirror/"]
        try:
            for words in (message, "too slow a moment ago"):
                with pytest.raises(download.DataUnavailable, match=words):
                    download.fetch("toy", "a.txt")
        finally:
            over.set()
    assert asked == ["/a.txt"]
