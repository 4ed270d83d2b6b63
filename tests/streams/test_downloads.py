import gzip
import hashlib
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from driftstudy import UserError
from driftstudy.streams.downloads import PublicFile

CONTENT = b"1,2,1\n3,4,2\n" * 20_000
CHECKSUM = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"


class Handler(BaseHTTPRequestHandler):
    """Each request meets the next of the server's `faults`, and is served properly once they are used up."""

    def do_GET(self):
        self.server.requests += 1
        fault = self.server.faults.pop(0) if self.server.faults else None
        if isinstance(fault, int):
            self.send_error(fault)
            return
        body = gzip.compress(CONTENT) if self.path.endswith(".gz") else CONTENT
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:100_000], "stall": body[:100_000], "other": body[::-1]}.get(fault, body))
        if fault == "stall":
            self.rfile.read()  # Until the client gives up.

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTSTUDY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("DRIFTSTUDY_OFFLINE")
    monkeypatch.setattr("driftstudy.streams.downloads.PAUSES", (0, 0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.faults, http.requests, http.cache = [], 0, tmp_path / "cache"
        http.file = lambda served="a.txt": PublicFile(
            "a.txt", CHECKSUM, f"http://127.0.0.1:{http.server_port}/{served}"
        )
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


def kept(server):
    return [path.name for path in server.cache.rglob("*") if path.is_file()]


@pytest.mark.parametrize("served", ["a.txt", "a.txt.gz"])
def test_a_download_is_kept_for_offline_use(server, served, monkeypatch):
    assert server.file(served).read() == CONTENT
    monkeypatch.setenv("DRIFTSTUDY_OFFLINE", "1")
    assert server.file(served).read() == CONTENT
    assert (server.requests, kept(server)) == (1, [served])


@pytest.mark.parametrize("faults", [[503, 429, 500], ["cut", "cut"], ["stall"]])
def test_a_passing_failure_is_tried_again(server, faults, monkeypatch, capsys):
    monkeypatch.setattr("driftstudy.streams.downloads.TIMEOUT", 2 if "stall" in faults else 60)
    server.faults = list(faults)
    assert server.file().read() == CONTENT
    assert (server.requests, kept(server)) == (len(faults) + 1, ["a.txt"])
    assert capsys.readouterr().err.count("Trying again") == len(faults)


@pytest.mark.parametrize(
    ("faults", "message"),
    [([404], "status 404"), ([503] * 4, "status 503"), (["cut"] * 4, "Could not download"), (["other"], "checksum")],
)
def test_a_bad_download_gives_one_message_and_leaves_nothing(server, faults, message):
    server.faults = list(faults)
    with pytest.raises(UserError, match=message):
        server.file().read()
    assert (server.requests, kept(server)) == (len(faults), [])


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_goes_to_standard_error_with_a_bar_on_a_terminal(server, terminal, monkeypatch, capsys):
    monkeypatch.setattr("rich.console.Console.is_terminal", terminal)
    server.file().read()
    printed = capsys.readouterr()
    assert (printed.out, "Downloading a.txt" in printed.err, "240.0/240.0 kB" in printed.err) == ("", True, terminal)


def test_offline_forbids_a_download_but_not_the_data_folder(server, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTSTUDY_OFFLINE", "1")
    with pytest.raises(UserError, match="DRIFTSTUDY_OFFLINE"):
        server.file().read()
    monkeypatch.setenv("DRIFTSTUDY_DATA", str(tmp_path))
    (tmp_path / "a.txt").write_bytes(CONTENT)
    git_id = subprocess.check_output(["git", "hash-object", "--stdin"], input=CONTENT).decode().strip()
    assert PublicFile("a.txt", f"git:{git_id}").read() == CONTENT
    assert server.requests == 0


def test_a_damaged_file_on_disk_is_named(server, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTSTUDY_DATA", str(tmp_path))
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(CONTENT)[:-20])
    with pytest.raises(UserError, match=r"a\.txt\.gz is damaged"):
        server.file().read()
