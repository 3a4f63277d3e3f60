"""The server's side: answer prompt hooks on a socket, for as long as the MCP server runs."""

import os
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from agentmem.adapters import registry
from agentmem.adapters.events import INSIDE_AGENTMEM, Reply
from agentmem.base.files import make_private_dir
from agentmem.base.host import Host
from agentmem.hooks.dispatch import respond, start_capture
from agentmem.hooks.main import parse_payload
from agentmem.hooks.request import Request
from agentmem.hooks.served import protocol
from agentmem.store.folders import Check

# How long a hook may take over each of its messages. It is less than the time for which other
# hooks wait for the session state, which is locked while this one prints.
_HOOK_SECONDS = 0.5
# A newer socket that refuses a connection may be about to listen.
_STALE_SECONDS = 60


@contextmanager
def answering_prompts(host: Host, check: Check) -> Iterator[None]:
    """Listen until the block ends. Where that is not possible, hooks work alone.

    Enter it before any thread starts: it changes the working folder for a moment.
    """
    with ExitStack() as stack:
        if sys.platform != "win32" and not host.has_scratch_store:
            with suppress(OSError):
                answerer = _Answerer(host, check)
                listener = stack.enter_context(_listening(protocol.socket_folder(host.env)))
                threading.Thread(target=answerer.serve, args=(listener,), daemon=True).start()
        yield


@contextmanager
def _listening(folder: str) -> Iterator[socket.socket]:
    make_private_dir(Path(folder))
    if not protocol.is_private(folder):
        raise PermissionError(f"others can enter {folder}")
    _remove_stale_sockets(folder)
    # Hooks try the last name first, which is then the newest server's.
    path = Path(folder, f"{protocol.name_prefix()}{time.time_ns():x}-{os.getpid()}")
    with socket.socket(socket.AF_UNIX) as listener:
        protocol.at_socket(listener.bind, folder, path.name)
        try:
            path.chmod(0o600)
            listener.listen()
            yield listener
        finally:
            with suppress(OSError):
                path.unlink()


def _remove_stale_sockets(folder: str) -> None:
    """Remove the sockets of servers that were killed."""
    for path in Path(folder).iterdir():
        with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            try:
                protocol.at_socket(probe.connect, folder, path.name)
            except ConnectionRefusedError:
                if time.time() - path.stat().st_mtime > _STALE_SECONDS:
                    path.unlink()


class _Answerer:
    """Answers hooks one at a time, each with that hook's own environment and working folder."""

    def __init__(self, host: Host, check: Check) -> None:
        self._host = host
        self._check = check
        self._installed = protocol.installation()

    def serve(self, listener: socket.socket) -> None:
        with suppress(OSError), listener:  # once it is closed, hooks no longer wait for it
            while True:
                # After a failure here the hook works alone, and reports it if it fails too.
                with listener.accept()[0] as hook, suppress(Exception):
                    hook.settimeout(_HOOK_SECONDS)
                    caller = protocol.Caller.decode(protocol.receive(hook))
                    if host := self._host_of(caller):
                        protocol.send(hook, protocol.READY)
                        self._answer(hook, host, caller.agent)

    def _host_of(self, caller: protocol.Caller) -> Host | None:
        """Return the host that the hook would have, or None if it is not ours to answer."""
        if caller.installed != self._installed or caller.env.get(INSIDE_AGENTMEM):
            return None
        host = Host(Path(caller.env["HOME"]), self._host.system, caller.env, Path(caller.cwd))
        return host if _folders(host) == _folders(self._host) else None

    def _answer(self, hook: socket.socket, host: Host, agent: str) -> None:
        payload = parse_payload(protocol.receive(hook))
        sender = registry.sender(agent, payload, host)
        event = sender.protocol.read_event("prompt", payload, host) if sender else None
        if not (sender and event):
            return

        def have_printed(reply: Reply) -> None:
            protocol.send(hook, sender.protocol.format_reply("prompt", reply, payload).encode())
            protocol.expect(hook, protocol.PRINTED)

        request = Request(host, event, self._check, have_printed)
        respond(request)
        start_capture(request)
        protocol.send(hook, protocol.SAVED)


def _folders(host: Host) -> tuple[Path, ...]:
    return host.store_dir, host.config_dir, host.cache_dir, host.state_dir
