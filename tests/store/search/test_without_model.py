"""Recall by meaning when the model cannot be had. None of these needs the download."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from agentmem.base.settings import SEMANTIC_ENABLED, SEMANTIC_MODEL, settings_path
from agentmem.base.settings_writer import save_settings
from agentmem.cli.commands.setup import semantic
from agentmem.store.search import embedding_model

needs_extra = pytest.mark.skipif(
    not embedding_model.is_installed(), reason="needs the semantic extra"
)


@pytest.fixture
def hub(home):
    """A model hub on loopback that refuses everything. Yields the paths that it was asked for."""
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def refuse(self):
            asked.append(self.path)
            self.send_error(403)

        do_GET = do_HEAD = refuse  # noqa: N815

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        home.env["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        yield asked
        server.shutdown()


@needs_extra
def test_recall_never_downloads(shelf, home, hub):
    shelf.put(only=("Deploy with make ship", "It uploads."))
    save_settings(home.host, {SEMANTIC_ENABLED: True})
    (found,) = home.json("recall", "how do I deploy?")["memories"]
    assert found["why"].endswith("by words only: Xenova/all-MiniLM-L6-v2 is not downloaded")
    assert hub == []
    status = home.run("semantic")
    assert (status.returncode, "agentmem semantic on" in status.stdout) == (1, True)


@needs_extra
def test_a_failed_download_changes_no_setting(home, hub):
    error = home.json("semantic", "on", exit_code=1)["error"]
    assert error["code"] == "download"
    assert "--model FOLDER" in error["message"]
    assert any("all-MiniLM-L6-v2" in path for path in hub)
    assert not settings_path(home.host).exists()


@needs_extra
def test_a_damaged_model_falls_back_to_words(shelf, home):
    shelf.put(only=("Deploy with make ship", "It uploads."))
    folder = home.write(home.path / "model" / "model.onnx", "junk").parent
    assert "needs tokenizer.json" in home.run("semantic", "on", "--model", folder).stderr
    home.write(folder / "tokenizer.json", "{")
    save_settings(home.host, {SEMANTIC_ENABLED: True, SEMANTIC_MODEL: "~/model"})
    (found,) = home.json("recall", "how do I deploy?")["memories"]
    assert "does not load" in found["why"]


@needs_extra
@pytest.mark.parametrize("name", ["models/mini", "./models/mini", "../shop/models/mini"])
def test_a_repository_cannot_supply_the_model(shelf, home, name):
    shelf.put(only="Deploy with make ship")
    home.write("models/mini/model.onnx", "junk")
    home.write("models/mini/tokenizer.json", "junk")
    save_settings(home.host, {SEMANTIC_ENABLED: True, SEMANTIC_MODEL: name})
    why = shelf.hits("deploy")[0].why
    assert "is not downloaded" in why or "neither a Hugging Face name nor a folder" in why


def test_without_the_extra(shelf, home, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    shelf.put(only="Deploy with make ship")
    assert not embedding_model.is_installed()
    with pytest.raises(embedding_model.AgentmemError, match=r"agentmem-cli\[semantic\]"):
        semantic.turn_on(home.host)
    save_settings(home.host, {SEMANTIC_ENABLED: True})
    assert shelf.recall("how do I deploy?") == ["only"]


def test_off_and_wrong_usage(home):
    save_settings(home.host, {SEMANTIC_ENABLED: True})
    assert home.json("semantic", "off")["enabled"] is False
    assert home.run("semantic", "off", "--model", "x").returncode == 2


class Hub(BaseHTTPRequestHandler):
    """Serves acme/mini, with the headers that the hub's client reads."""

    def answer(self):
        name = self.path.removeprefix("/acme/mini/resolve/main/")
        weights = {"onnx/model.onnx": b"see model.onnx_data", "onnx/model.onnx_data": b"1"}
        body = {**weights, "tokenizer.json": b"{}"}.get(name, b"")
        self.send_response(200 if body else 404)
        if not body:
            self.send_header("X-Error-Code", "RepoNotFound" if name[0] == "/" else "EntryNotFound")
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", f'"{len(body)}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_GET = do_HEAD = answer  # noqa: N815

    def log_message(self, *arguments):
        pass


@needs_extra
def test_external_weights_are_fetched_and_an_unknown_model_is_named(home):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        home.env["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        unknown = home.run("semantic", "on", "--model", "acme/typo")
        home.run("semantic", "on", "--model", "acme/mini")
        server.shutdown()
    assert "has no model acme/typo" in unknown.stderr
    assert (home.host.cache_dir / "models/acme--mini/onnx/model.onnx_data").read_bytes() == b"1"
