"""The hook's side: have a server answer a prompt. On any doubt the hook goes on alone."""

import _socket
import os
import sys
import time

from agentmem.hooks.served import protocol

# For all servers together to accept. One that is suspended or busy costs a prompt this much.
_ACCEPT_SECONDS = 0.25
# Enough to load the model on the first prompt. It leaves the hook most of its time to work alone.
_ANSWER_SECONDS = 2.0


class PromptRequest:
    """One attempt to have the prompt on stdin answered, and how far it got."""

    def __init__(self, agent: str) -> None:
        self._agent = agent
        # What has been read from stdin.
        self.payload = b""
        self.printed = False

    def run(self) -> bool:
        """Return True if the reply is printed and the server has saved the session's state."""
        try:
            folder = protocol.socket_folder(os.environ)
            if not protocol.is_private(folder) or sys.stdin.isatty():
                return False
            self.payload = sys.stdin.buffer.read(protocol.MAX_MESSAGE_BYTES)
            if len(self.payload) == protocol.MAX_MESSAGE_BYTES:
                return False
            server = self._find_server(folder)
            try:
                self._ask(server)
            finally:
                server.close()
        except Exception:
            return False
        return True

    def _find_server(self, folder: str) -> _socket.socket:
        """Connect to the first that accepts. One started here has this project's index loaded."""
        caller = protocol.Caller(protocol.installation(), self._agent, os.getcwd(), os.environ)
        here, deadline = protocol.name_prefix(), time.monotonic() + _ACCEPT_SECONDS
        for name in sorted(os.listdir(folder), key=lambda n: (n.startswith(here), n), reverse=True):
            if (seconds := deadline - time.monotonic()) <= 0:
                break
            server = _socket.socket(_socket.AF_UNIX)
            try:
                server.settimeout(seconds)
                protocol.at_socket(server.connect, folder, name)
                protocol.send(server, caller.encode())
                protocol.expect(server, protocol.READY)
            except OSError:
                server.close()
            else:
                return server
        raise ConnectionError("no server accepts")

    def _ask(self, server: _socket.socket) -> None:
        server.settimeout(_ANSWER_SECONDS)
        protocol.send(server, self.payload)
        if text := protocol.receive(server).decode():
            print(text, flush=True)
        self.printed = True
        protocol.send(server, protocol.PRINTED)
        protocol.expect(server, protocol.SAVED)
