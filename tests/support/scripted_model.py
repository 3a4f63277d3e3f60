"""A scripted model on loopback, for driving real agents offline.

It speaks Anthropic Messages, OpenAI Responses, OpenAI chat completions and Gemini, plays its turns
in order, and keeps every request, so that a test can prove what did or did not reach the model.
"""

import contextlib
import json
import threading
import uuid
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Turn(NamedTuple):
    """One reply: a call if `tool` is set, else `text`. A string `input` is a free-form call."""

    text: str = "done"
    tool: str = ""
    input: dict | str | None = None
    namespace: str = ""  # Codex groups some of its tools


class Request(NamedTuple):
    path: str
    body: dict
    # False for side requests (titles, summaries, capture), which use up no turn.
    in_session: bool

    def count(self, text):
        """How often `text` occurs in the strings of the request."""
        return json.dumps(self.body).count(json.dumps(text)[1:-1])


class ScriptedModel:
    """Use it as a context manager."""

    def __init__(self):
        self.requests = []
        self._turns = deque()
        self._rules = []
        self._lock = threading.Lock()
        self._servers = []

    def __enter__(self):
        self.port = self.serve().server_port
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    def __exit__(self, *_):
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def serve(self, listener=None):
        """Answer on a new port, or on a listening socket from another network namespace."""
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=not listener)
        if listener:
            server.socket.close()
            server.socket = listener
        server.model = self
        self._servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        return server

    def play(self, *turns):
        """Set the replies to come. After them, every reply is "done"."""
        self._turns = deque(turns)

    def when(self, text, reply):
        """Answer any request that holds `text` with `reply`, a Turn or text, off script."""
        self._rules.append((text, reply if isinstance(reply, Turn) else Turn(reply)))

    def saw(self, text):
        return any(request.count(text) for request in self.requests)

    def answer(self, path, body):
        request = Request(path, body, in_session=False)
        with self._lock:
            turn = next((reply for text, reply in self._rules if request.count(text)), None)
            if turn is None and _offers_tools(body):
                request = request._replace(in_session=True)
                turn = self._turns.popleft() if self._turns else Turn()
            self.requests.append(request)
        return turn or Turn("ok")


def _offers_tools(body):
    # Some Codex models get their tools as an input item; Gemini may send one empty group.
    holders = [body, *body["input"]] if isinstance(body.get("input"), list) else [body]
    tools = [tool for holder in holders for tool in holder.get("tools") or ()]
    return any(tool.get("functionDeclarations", tool) for tool in tools)


def _new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def _anthropic(turn, body):
    block = {"type": "text", "text": turn.text}
    empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": turn.text}
    if turn.tool:
        empty = {"type": "tool_use", "id": _new_id("toolu"), "name": turn.tool, "input": {}}
        block = {**empty, "input": turn.input}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(turn.input)}
    ending = {"stop_reason": "tool_use" if turn.tool else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": _new_id("msg"), "type": "message", "role": "assistant", "usage": usage}
    message["model"] = body["model"]
    if not body.get("stream"):
        return {**message, **ending, "content": [block]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(turn, _body):
    item = {"call_id": _new_id("call"), "name": turn.tool}
    item |= {"namespace": turn.namespace} if turn.namespace else {}
    if not turn.tool:
        content = [{"type": "output_text", "text": turn.text}]
        item = {"type": "message", "id": _new_id("msg"), "role": "assistant", "content": content}
    elif isinstance(turn.input, str):
        item |= {"type": "custom_tool_call", "input": turn.input}
    else:
        item |= {"type": "function_call", "arguments": json.dumps(turn.input)}
    response = {"id": _new_id("resp")}
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def _chat(turn, body):
    message, finish = {"role": "assistant", "content": turn.text}, "stop"
    if turn.tool:
        function = {"name": turn.tool, "arguments": json.dumps(turn.input)}
        call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
        message, finish = {**message, "content": None, "tool_calls": [call]}, "tool_calls"
    head = {"id": _new_id("chatcmpl"), "created": 0, "model": body.get("model")}
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    if not body.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return {**head, "object": "chat.completion", "choices": [choice], "usage": usage}
    head["object"] = "chat.completion.chunk"
    return [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage},
        "[DONE]",
    ]


def _gemini(turn, _body):
    call = {"functionCall": {"name": turn.tool, "args": turn.input}}
    content = {"role": "model", "parts": [call if turn.tool else {"text": turn.text}]}
    return {
        "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11},
    }


# By the end of the route. A protocol returns one JSON object, or a list of events to stream.
_PROTOCOLS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":generateContent": _gemini,
    ":streamGenerateContent": lambda turn, body: [_gemini(turn, body)],
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or b"{}")
        route = self.path.partition("?")[0]
        protocol = next((speak for end, speak in _PROTOCOLS.items() if route.endswith(end)), None)
        if protocol:
            self._send(200, protocol(self.server.model.answer(self.path, body), body))
        elif route.endswith(("/count_tokens", ":countTokens")):
            self._send(200, {"input_tokens": 10, "totalTokens": 10})
        else:
            self._send(404, {"error": {"type": "not_found_error", "message": route}})

    do_GET = do_POST  # noqa: N815

    def _send(self, status, reply):
        streamed = isinstance(reply, list)
        data = ("".join(map(_frame, reply)) if streamed else json.dumps(reply)).encode()
        with contextlib.suppress(ConnectionError):  # the agent may have exited already
            self.send_response(status)
            self.send_header(
                "Content-Type", "text/event-stream" if streamed else "application/json"
            )
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        """The requests themselves are the record."""


def _frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
