"""Loopback HTTP servers, and one that answers as the Anthropic and OpenAI APIs document."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from agentmem.base.settings import MODEL_BACKEND, MODEL_NAME, MODEL_URL
from agentmem.base.settings_writer import save_settings


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    body: object


class Server:
    """A subclass's `answer(request)` gives (status, headers, body), or a function of the socket."""

    def __init__(self):
        self.requests = []
        self.closing = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): ", ".join(self.headers.get_all(name)) for name in self.headers}
        request = Request(self.command, self.path, headers, json.loads(data) if data else None)
        self.server.owner.requests.append(request)
        answer = self.server.owner.answer(request)
        if callable(answer):
            answer(self.wfile)
            return
        status, headers, body = answer
        payload = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(payload)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST  # noqa: N815

    def log_message(self, *ignored):
        pass


class FakeModel(Server):
    """Gives its scripted replies in order, and then the last one again. Chosen in `home`."""

    def __init__(self, home=None, backend="openai"):
        super().__init__()
        self._replies = []
        if home:
            url = self.url + ("/v1" if backend == "openai" else "")
            save_settings(home.host, {MODEL_BACKEND: backend, MODEL_URL: url, MODEL_NAME: "mock"})

    def say(self, reply, stop=None):
        """Answer with text, with JSON, or with a function of the prompt that gives either."""
        self._replies.append(lambda request: _completion(request, reply, stop))

    def respond(self, status, body, headers=None):
        self._replies.append(lambda request: (status, headers or {}, body))

    def misbehave(self, write):
        """Hand the socket to `write`."""
        self._replies.append(lambda request: write)

    def hang(self):
        self.misbehave(lambda socket: self.closing.wait(60))

    @property
    def prompts(self):
        return [request.body["messages"][-1]["content"] for request in self.requests]

    def answer(self, request):
        if request.path not in ("/v1/messages", "/v1/chat/completions"):
            return 404, {}, {"error": {"type": "not_found_error", "message": "Not found"}}
        return self._replies[min(len(self.requests), len(self._replies)) - 1](request)


def _completion(request, reply, stop):
    reply = reply(request.body["messages"][-1]["content"]) if callable(reply) else reply
    text = reply if isinstance(reply, str) else json.dumps(reply)
    if request.path == "/v1/messages":
        content = [{"type": "thinking", "thinking": "{hm}"}, {"type": "text", "text": text}]
        return 200, {}, {"type": "message", "content": content, "stop_reason": stop or "end_turn"}
    message = {"role": "assistant", "content": text, "refusal": None}
    return 200, {}, {"choices": [{"index": 0, "message": message, "finish_reason": stop or "stop"}]}
