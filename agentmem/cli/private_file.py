"""Writing a file of memories where a person asked for it."""

from pathlib import Path

from agentmem.base.errors import Invalid
from agentmem.base.files import write_atomically
from agentmem.base.host import Host


def write_private(host: Host, typed: str, text: str) -> Path:
    """Only its owner can read a new file. A symlink, which a clone could hold, is not followed."""
    path = host.resolve(typed)
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise Invalid(f"{host.display(path)} is not a regular file", "Name a file to write.")
    write_atomically(path, text.encode(), mode=0o600)
    return path
