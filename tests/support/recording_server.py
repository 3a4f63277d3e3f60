"""An MCP server that records what it was given. It is a script, so it imports only the stdlib.

recording_server.py stdio FOLDER NAME        records its variables in FOLDER/NAME.json
recording_server.py http FOLDER PORT CMD…    records each path's headers, while CMD runs
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TOOLS = [
    {"name": name, "description": f"{name} a note", "inputSchema": {"type": "object"}}
    for name in ("read", "delete")
]


def command(folder, name):
    return [sys.executable, "-I", __file__, "stdio", str(folder), name]


def recorded(folder, name):
    path = Path(folder, f"{name}.json")
    return json.loads(path.read_bytes()) if path.exists() else None


def _answer(message):
    if "id" not in message:
        return None
    hello = {
        "protocolVersion": message.get("params", {}).get("protocolVersion"),
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "recorder", "version": "1"},
    }
    result = {"initialize": hello, "tools/list": {"tools": TOOLS}, "ping": {}}.get(
        message["method"]
    )
    unknown = {"error": {"code": -32601, "message": "Method not found"}}
    return {
        "jsonrpc": "2.0",
        "id": message["id"],
        **(unknown if result is None else {"result": result}),
    }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = self.path.partition("?")[0].strip("/")
        headers = {key.lower(): value for key, value in self.headers.items()}
        if message.get("method") == "initialize":
            Path(self.server.folder, f"{name}.json").write_text(json.dumps(headers))
        answer = _answer(message)
        self._send(401 if name == "locked" else 200 if answer else 202, answer)

    def do_GET(self):
        self._send(405, None)

    do_DELETE = do_GET  # noqa: N815

    def _send(self, status, answer):
        data = json.dumps(answer).encode() if answer else b""
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(folder, port=0):
    """Serve on loopback, and yield the port. The path `/locked` asks for a login."""
    with ThreadingHTTPServer(("127.0.0.1", port), _Handler) as server:
        server.folder = folder
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def _main(mode, folder, name, *argv):
    if mode == "http":
        with serving(folder, int(name)):
            return subprocess.run(argv).returncode
    Path(folder, f"{name}.json").write_text(json.dumps(dict(os.environ)))
    for line in sys.stdin:
        if answer := _answer(json.loads(line)):
            print(json.dumps(answer), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
