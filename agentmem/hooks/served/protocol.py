"""Where a server listens, and what it and a prompt hook say to each other.

    hook                               server
    its `Caller`                  ->
                                  <-   READY, unless it might answer differently
    the payload                   ->
                                  <-   the text to print, with the session's transaction open
    PRINTED, once it has printed  ->
                                  <-   SAVED, once it has committed

Either side ends the exchange by closing the socket. This module is most of what a served hook
loads, so it imports nothing slow: not typing, pathlib, json or socket.
"""

import _socket
import os
import sys
from collections.abc import Callable, Mapping

import agentmem

READY, PRINTED, SAVED = b"ready", b"printed", b"saved"
# A hook reads a larger payload itself.
MAX_MESSAGE_BYTES = 1024 * 1024
_LENGTH_BYTES = 4


class Caller:
    """A hook process: its `installation`, the agent on its command line, and its surroundings."""

    def __init__(self, installed: str, agent: str, cwd: str, env: Mapping[str, str]) -> None:
        self.installed, self.agent, self.cwd, self.env = installed, agent, cwd, env

    def encode(self) -> bytes:
        variables = (f"{name}={value}" for name, value in self.env.items())
        return os.fsencode("\0".join([self.installed, self.agent, self.cwd, *variables]))

    @classmethod
    def decode(cls, message: bytes) -> "Caller":
        installed, agent, cwd, *variables = os.fsdecode(message).split("\0")
        return cls(installed, agent, cwd, dict(each.split("=", 1) for each in variables))


def installation() -> str:
    """Identify this copy of agentmem, and the view of the files that this process has.

    An upgrade changes it, and so does a container or a sandbox with mounts of its own.
    """
    package, mounts = os.stat(agentmem.__file__), "/proc/self/ns/mnt"
    view = os.readlink(mounts) if os.path.islink(mounts) else ""
    copy = (agentmem.__version__, sys.prefix, package.st_ino, package.st_mtime_ns)
    return repr((*copy, view, sys.getfilesystemencoding()))


def socket_folder(env: Mapping[str, str]) -> str:
    """Return the folder of the servers' sockets.

    Agents hide XDG_RUNTIME_DIR and TMPDIR from servers, so neither can be used. Nor can `Host`,
    which is slow to import.
    """
    state = env.get("XDG_STATE_HOME", "")
    if not os.path.isabs(state):
        usual = "Library/Application Support" if sys.platform == "darwin" else ".local/state"
        state = os.path.join(env.get("HOME") or os.path.expanduser("~"), usual)
    return os.path.join(state, "agentmem", "sockets")


def is_private(folder: str) -> bool:
    """Whether only this user can enter `folder`. A symlink never counts."""
    info = os.lstat(folder)
    return sys.platform != "win32" and info.st_uid == os.getuid() and info.st_mode & 0o077 == 0


def name_prefix() -> str:
    """Return how the sockets' names begin for servers that were started in the current folder."""
    return f"{os.stat(os.curdir).st_ino}-"


def at_socket(bind_or_connect: Callable[[str], None], folder: str, name: str) -> None:
    """Call it from inside `folder`, since an address holds only about 100 bytes."""
    before = os.getcwd()
    os.chdir(folder)
    try:
        bind_or_connect(name)
    finally:
        os.chdir(before)


def send(connection: _socket.socket, message: bytes) -> None:
    connection.sendall(len(message).to_bytes(_LENGTH_BYTES) + message)


def receive(connection: _socket.socket) -> bytes:
    """Return one whole message, or raise OSError."""
    length = int.from_bytes(_read(connection, _LENGTH_BYTES))
    if length > MAX_MESSAGE_BYTES:
        raise ConnectionError("the message is too long")
    return _read(connection, length)


def expect(connection: _socket.socket, message: bytes) -> None:
    if receive(connection) != message:
        raise ConnectionError(f"{message!r} was expected")


def _read(connection: _socket.socket, length: int) -> bytes:
    data = b""
    while len(data) < length:
        if not (more := connection.recv(length - len(data))):
            raise ConnectionError("the other side has closed the socket")
        data += more
    return data
