"""A model on loopback that plays a script, and keeps the body of every request.

It keeps no header, since one could hold a credential. It also serves as the agent's proxy, and
forwards nothing: a request for any other address is refused.
"""

import json
import socket
import threading
from collections import deque
from collections.abc import Iterator
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

from agentmem.adapters.driver import Turn
from agentmem.base.jsondata import JsonObject, dicts_at, parse_object, text
from agentmem.doctor.live.protocols import PROTOCOLS, ResponseBody, encode


class ModelRequest(NamedTuple):
    """One request that reached the model."""

    path: str
    body: JsonObject
    # False for side requests (titles, summaries, capture), which use up no turn.
    in_session: bool

    def count(self, text: str) -> int:
        """Return how often `text` occurs in the strings of the request."""
        return json.dumps(self.body).count(json.dumps(text)[1:-1])

    @property
    def tools(self) -> set[str]:
        """The names of the tools that the agent offers."""
        return {name for name, _ in self.tool_definitions()}

    def tool_definitions(self) -> list[tuple[str, JsonObject]]:
        """Return each tool that the agent offers, with its name."""
        # Some Codex models get their tools as an input item.
        holders = [self.body, *dicts_at(self.body, "input")]
        return [each for holder in holders for each in _tools(holder)]


def _tools(holder: JsonObject) -> Iterator[tuple[str, JsonObject]]:
    for tool in (*dicts_at(holder, "tools"), *dicts_at(holder, "functionDeclarations")):
        if name := text(tool, "name") or text(tool, "function", "name"):
            yield name, tool
        yield from _tools(tool)


class ScriptedModel:
    """Serves for as long as it is open, as a context manager."""

    def __init__(self) -> None:
        self.requests: list[ModelRequest] = []
        # The other hosts that it was asked to reach as a proxy.
        self.refused: list[str] = []
        self.port = 0
        self._turns: deque[Turn] = deque()
        self._rules: list[tuple[str, Turn]] = []
        self._lock = threading.Lock()
        self._servers: list[_Server] = []

    def __enter__(self) -> Self:
        listener = socket.create_server(("127.0.0.1", 0))
        self.port = listener.getsockname()[1]
        self.serve(listener)
        return self

    def __exit__(self, *_: object) -> None:
        for server in self._servers:
            server.shutdown()
            server.server_close()

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    @property
    def url(self) -> str:
        return f"http://{self.address}"

    def serve(self, listener: socket.socket) -> None:
        """Answer on a listening socket, which may be in another network namespace."""
        server = _Server(("127.0.0.1", 0), partial(_Handler, self), bind_and_activate=False)
        server.socket.close()
        server.socket = listener
        self._servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()

    def play(self, *turns: Turn) -> None:
        """Set the replies to come. After them, every reply is "done"."""
        self._turns = deque(turns)

    def when(self, text: str, reply: Turn | str) -> None:
        """Answer any request that holds `text` with `reply`, off script."""
        self._rules.append((text, reply if isinstance(reply, Turn) else Turn(reply)))

    def answer(self, path: str, body: JsonObject) -> Turn:
        """Record a request, and return its reply."""
        request = ModelRequest(path, body, in_session=False)
        with self._lock:
            turn = next((reply for text, reply in self._rules if request.count(text)), None)
            if turn is None and (tools := request.tools):
                request = request._replace(in_session=True)
                turn = _offered_form(self._turns.popleft(), tools) if self._turns else Turn()
            self.requests.append(request)
        return turn or Turn("ok")


def _offered_form(turn: Turn, tools: set[str]) -> Turn:
    """Return the first form of a call whose tool is offered, or else the first of all."""
    form: Turn | None = turn
    while form and form.tool not in tools:
        form = form.otherwise
    return form or turn


class _Server(ThreadingHTTPServer):
    def handle_error(self, request: object, client_address: object) -> None:
        """Stay quiet: an agent that exits drops its connections."""


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, model: ScriptedModel, *arguments: Any) -> None:
        self.model = model
        super().__init__(*arguments)

    def do_CONNECT(self) -> None:
        if self._is_ours(self.path):  # the tunnel's requests follow on this connection
            self.send_response(200)
            self.end_headers()
            self.close_connection = False

    def do_POST(self) -> None:
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url, body = urlsplit(self.path), parse_object(data) or {}
        if url.netloc and not self._is_ours(url.netloc):
            return
        route = url.path
        if write := next((each for end, each in PROTOCOLS.items() if route.endswith(end)), None):
            self._send(200, write(self.model.answer(route, body), body))
        elif route.endswith(("/count_tokens", ":countTokens")):
            self._send(200, {"input_tokens": 10, "totalTokens": 10})
        else:
            self._send(404, {"error": {"type": "not_found_error", "message": route}})

    do_GET = do_POST  # noqa: N815

    def _is_ours(self, address: str) -> bool:
        """Return whether a proxy request is for the model itself. If it is not, refuse it."""
        if address == self.model.address:
            return True
        self.model.refused.append(address.rpartition("@")[2])
        self._send(403, {"error": {"message": "agentmem doctor forwards no request"}})
        return False

    def _send(self, status: int, answer: ResponseBody) -> None:
        content_type, data = encode(answer)
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *arguments: Any) -> None:
        """Log nothing. The requests themselves are the record."""
