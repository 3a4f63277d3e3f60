"""Hashes of the texts that `rm --purge` erased, so that sync does not take them for lost."""

from collections.abc import Iterable
from pathlib import Path

from agentmem.base.files import read_if_present, write_atomically
from agentmem.base.text import short_hash

_FILE = ".erased"


def record(folder: Path, texts: Iterable[bytes]) -> None:
    hashes = _hashes(folder) | {short_hash(text).encode() for text in texts}
    write_atomically(folder / _FILE, b"\n".join(sorted(hashes)), mode=0o600)


def holds(folder: Path, text: bytes) -> bool:
    return short_hash(text).encode() in _hashes(folder)


def _hashes(folder: Path) -> set[bytes]:
    return set((read_if_present(folder / _FILE) or b"").split())
