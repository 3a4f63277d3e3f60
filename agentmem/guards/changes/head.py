"""Note where a checkout's HEAD is, usually without running git."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from agentmem.base.host import Host
from agentmem.project.answer_cache import cached_answer
from agentmem.project.checkout import Checkout, checkout_at
from agentmem.project.git.repository import Repository

_MAX_SUBMODULES = 20
# Each names the commit that is being brought in while git has stopped at a conflict.
_INCOMING = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "REVERT_HEAD")


class Position(TypedDict):
    """How often HEAD has moved, which is the length of its reflog, and the commits being merged."""

    moves: int
    incoming: list[str]


def position(host: Host, root: Path) -> Position:
    checkout = checkout_at(root)
    if checkout is None:
        return Position(moves=0, incoming=[])
    commits = (_read(os.path.join(checkout.git_dir, name)).split()[:1] for name in _INCOMING)
    incoming = [each.decode() for found in commits for each in found if each.isalnum()]
    return Position(moves=_reflog_length(host, checkout), incoming=incoming)


def submodules(root: str) -> list[str]:
    """Return the folders of a project's submodules, each of which has a HEAD of its own."""
    lines = os.fsdecode(_read(os.path.join(root, ".gitmodules"))).splitlines()
    settings = (line.partition("=") for line in lines)
    folders = [value.strip(' "') for key, _, value in settings if key.strip() == "path"]
    return [folder for folder in folders if "\0" not in folder][:_MAX_SUBMODULES]


def _reflog_length(host: Host, checkout: Checkout) -> int:
    def query(_: object) -> int:
        return Repository(host, checkout.root).reflog_length()

    tables = checkout.git_dir / "reftable" / "tables.list"
    in_tables = cached_answer(host, "reflog length", [tables], query)
    return in_tables or _read(os.path.join(checkout.git_dir, "logs", "HEAD")).count(b"\n")


def _read(path: str) -> bytes:
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return file.read()
    return b""
