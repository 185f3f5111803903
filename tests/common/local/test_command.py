"""`oneloop local`, against a hub on loopback."""

import hashlib
import io
import json
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from huggingface_hub import constants
from huggingface_hub.utils import _http

from common.local import files
from common.local.replies import as_json
from course import classroom
from course.local import command, download
from tests.helpers import ROOT, write

OPEN_BOX = as_json({"name": "open_box", "input": {"number": 7}})
MODEL = json.dumps(
    ["Hello.", OPEN_BOX, "A lemon.", "Hello."]
).encode()  # what fake_llama.py will say
PINNED = f"/{download.READY_MADE.repository}/resolve/{download.READY_MADE.revision}/"


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, self.headers))
        start = int((self.headers["range"] or "bytes=0-")[6:].partition("-")[0])
        if self.server.mishaps:
            self.server.mishaps.pop(0)(self)
            return
        data = self.server.files.get(self.path)
        self.send_response(self.server.refusal if data is None else 206 if start else 200)
        self.send_header("content-length", str(len(body := (data or b"")[start:])))
        self.end_headers()
        self.wfile.write(body)

    def send_a_page(self, status=200):
        self.send_response(status)
        self.send_header("content-type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(b"<h1>Not now</h1>")

    def break_off(self):
        self.send_response(200)
        self.send_header("content-length", str(len(MODEL)))
        self.end_headers()
        self.wfile.write(MODEL[:10])

    def log_message(self, *args):
        pass


def pinned(file, data):
    return replace(file, size=len(data), sha256=hashlib.sha256(data).hexdigest())


@pytest.fixture
def hub(monkeypatch, llama):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.files, hub.asked, hub.refusal = {PINNED + download.READY_MADE.name: MODEL}, [], 403
        hub.mishaps = []
        monkeypatch.setattr(_http, "time", SimpleNamespace(sleep=lambda seconds: None))
        url = f"http://127.0.0.1:{hub.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setenv("HF_TOKEN", "canary")
        monkeypatch.setattr(download, "READY_MADE", pinned(download.READY_MADE, MODEL))
        monkeypatch.setattr(command, "PACKAGES", ())
        hub.processor = {"baseline": ["X86_V2"], "found": ["X86_V3"]}
        numpy = SimpleNamespace(show_config=lambda mode: {"SIMD Extensions": hub.processor})
        monkeypatch.setitem(sys.modules, "numpy", numpy)
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.shutdown()


def test_it_downloads_the_pinned_file_with_the_users_token_and_tries_it(hub, llama, oneloop):
    code, out = oneloop("local", "--yes")
    assert code == 0 and "✓ Tool call" in out and "--model local" in out
    [(path, headers)] = hub.asked
    assert path.startswith(PINNED) and headers["authorization"] == "Bearer canary"
    llama.script(*json.loads(MODEL))
    assert oneloop("local")[0] == 0 and len(hub.asked) == 1


def test_it_reads_ahead_what_s01_will_send(hub, llama, oneloop):
    assert oneloop("local", "--yes")[0] == 0
    llama.script("Hi.")
    code, out = oneloop("run", "s01", "--model", "local", "--output-format", "json", "-p", "Hi")
    usage = json.loads(next(line for line in out.splitlines() if line.startswith("{")))["usage"]
    assert code == 0 and usage["input_tokens"] < usage["cache_read_input_tokens"] / 5


@pytest.mark.parametrize("typed", ["", "\n", "no\n"])
def test_nothing_is_downloaded_without_a_yes(hub, oneloop, monkeypatch, typed):
    monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
    code, out = oneloop("local")
    assert code == 2 and "--yes" in out and not hub.asked


def test_the_disk_and_the_memory_are_checked_first(hub, oneloop, memory, monkeypatch):
    monkeypatch.setattr(command.shutil, "disk_usage", lambda path: SimpleNamespace(free=1))
    assert "ONELOOP_HOME" in oneloop("local", "--yes")[1]
    memory.total = 1
    assert "of memory" in oneloop("local", "--yes")[1] and not hub.asked


def test_a_machine_that_cannot_run_it_is_told_before_the_download(hub, oneloop, monkeypatch):
    del hub.processor["found"]
    monkeypatch.setattr("platform.machine", lambda: "AMD64")
    assert "AVX2" in oneloop("local", "--yes")[1]
    monkeypatch.setattr("platform.mac_ver", lambda: ("12.7.6",))
    assert "macOS 13.3" in oneloop("local", "--yes")[1]
    monkeypatch.setattr("sysconfig.get_platform", lambda: "win-arm64")
    assert "Windows on ARM" in oneloop("local", "--yes")[1] and not hub.asked


def test_a_download_goes_on_from_where_it_stopped(hub, llama, oneloop):
    write(llama.file.parent / "download" / download.READY_MADE.name, MODEL[:10].decode())
    assert oneloop("local", "--yes")[0] == 0
    assert hub.asked[0][1]["range"] == "bytes=10-"


def test_a_filters_page_does_not_spoil_the_part_that_we_have(hub, llama, oneloop):
    part = write(llama.file.parent / "download" / download.READY_MADE.name, MODEL[:10].decode())
    hub.mishaps = [Hub.send_a_page]
    code, out = oneloop("local", "--yes")
    assert code == 2 and "a web page" in out and part.read_bytes() == MODEL[:10]


def test_a_busy_hub_and_a_broken_connection_do_not_end_the_download(hub, oneloop):
    hub.mishaps = [lambda handler: handler.send_a_page(503), Hub.break_off]
    assert oneloop("local", "--yes")[0] == 0 and hub.asked[-1][1]["range"] == "bytes=10-"


def test_a_damaged_download_is_never_used(hub, llama, oneloop):
    write(llama.file.parent / "download" / download.READY_MADE.name, "damaged")
    code, out = oneloop("local", "--yes")
    assert code == 2 and "wrong checksum" in out and not llama.file.exists()
    assert oneloop("local", "--yes")[0] == 0


def test_an_outage_is_no_reason_to_fetch_the_larger_weights(hub, oneloop):
    hub.files, hub.refusal = {}, 500
    code, out = oneloop("local", "--yes")
    assert code == 2 and "cannot be downloaded" in out and all(PINNED in p for p, _ in hub.asked)


def test_if_the_hub_refuses_it_offers_to_build_the_model(hub, llama, oneloop, monkeypatch):
    weights = pinned(download.WEIGHTS[0], MODEL)
    hub.files = {f"/{weights.repository}/resolve/main/{weights.name}": MODEL}
    monkeypatch.setattr(download, "WEIGHTS", [weights])
    copy = SimpleNamespace(convert=lambda folder, to: (folder / weights.name).replace(to))
    monkeypatch.setitem(sys.modules, "course.local.convert", copy)
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\nn\ny\ny\n"))
    assert oneloop("local")[0] == 2 and weights.name not in hub.asked[-1][0]
    assert oneloop("local")[0] == 0 and not (llama.file.parent / "download").exists()


def test_setup_offers_it_and_saves_the_choice(hub, oneloop, home, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("local\ny\n"))
    assert oneloop("setup")[0] == 0 and (home / ".env").read_text() == "MODEL_ID=local\n"


def test_remove_deletes_only_what_we_put_there(llama, oneloop):
    write(llama.file, "GGUF")
    theirs = write(llama.file.with_name("theirs.gguf"), "GGUF")
    write(llama.file.parent / "cache/prompt.bin", "")
    assert oneloop("local", "--remove")[0] == 0 and list(theirs.parent.iterdir()) == [theirs]


def test_a_class_folder_carries_the_model(home, tmp_path, monkeypatch):
    write(home / "models" / files.NAME, "the weights")
    asked = []
    monkeypatch.setattr(classroom, "run", lambda *args: None)
    monkeypatch.setattr(classroom, "copy_course", lambda folder: None)
    monkeypatch.setattr(classroom, "download", lambda version, wheels, extras: asked.extend(extras))
    classroom.pack(tmp_path / "class", ["3.11"], with_model=True)
    monkeypatch.setattr(files, "CARRIED", tmp_path / "class" / files.CARRIED.relative_to(ROOT))
    assert files.default_file(tmp_path / "a laptop").read_text() == "the weights"
    assert "local" in asked
