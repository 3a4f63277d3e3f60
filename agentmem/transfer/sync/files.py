"""Which files are synced, and why one may not be. A path is relative to the store, with `/`."""

import os
import re
import unicodedata
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from agentmem.base.errors import AgentmemError, Invalid, Refused, TooLarge, explain
from agentmem.base.secrets import find_secret
from agentmem.base.text import decode, printable
from agentmem.project import aliases, lineage
from agentmem.project.ids import is_id
from agentmem.store.folders import is_memory_name, read_memory_file
from agentmem.store.format.reader import parse_memory
from agentmem.store.write.validation import check_memory

_T = TypeVar("_T")

GLOBAL = "_global"
ALIASES = aliases.FOLDER
MORE_IDS = aliases.MORE_IDS_SUFFIX
# With a conflict copy's ending and the trash's prefix, a name must still fit in 255 bytes.
_NAME_BYTES = 180
_NOT_ON_WINDOWS = r'[<>:"/\\|?*]|^(con|prn|aux|nul|com\d|lpt\d) *\.'


def is_alias(path: str) -> bool:
    return path.startswith(f"{ALIASES}/")


def is_lineage(path: str) -> bool:
    return is_alias(path) and path.endswith(lineage.SUFFIX)


def alias_id(path: str) -> str:
    """Return the id of the remote that an alias is for, or of the project that a lineage is of."""
    return path.partition("/")[2].removesuffix(lineage.SUFFIX if is_lineage(path) else MORE_IDS)


def folder_of(path: str) -> str:
    return path.partition("/")[0]


def omit(by_path: dict[str, _T], paths: Container[str]) -> dict[str, _T]:
    return {path: value for path, value in by_path.items() if path not in paths}


def folded(path: str) -> str:
    """Return a path as macOS and Windows compare it."""
    return unicodedata.normalize("NFC", path).casefold()


def is_blank(data: bytes) -> bool:
    """Whether a file holds nothing. After a power cut it can hold only zeros."""
    return not decode(data).replace("\0", "").strip()


def is_remnant(path: str, data: bytes, whole: bytes) -> bool:
    """Whether `data` is blank, or is `whole` cut off so that it is no longer a memory."""
    if is_blank(data):
        return True
    return whole.startswith(data.rstrip(b"\0")) and not parse_memory(data, path, "local").usable


def travels(path: str) -> bool:
    """Whether a path is synced: it is that of a private memory or of a project alias."""
    folder, _, name = path.partition("/")
    if folder == ALIASES:
        return is_id(alias_id(path))
    return (folder == GLOBAL or is_id(folder)) and "/" not in name and is_memory_name(name)


def name_problem(path: str) -> str | None:
    name = re.sub(r"\.conflict-[0-9a-f]{12}", "", path.partition("/")[2], count=1)
    is_valid = name.isprintable() and not re.search(_NOT_ON_WINDOWS, name, re.IGNORECASE)
    if is_valid and all(len(each.encode()) <= _NAME_BYTES for each in (name, path.split("/")[0])):
        return None
    return "its name is not valid on every system"


def content_problem(path: str, data: bytes) -> str | None:
    text = decode(data)
    if is_alias(path):
        is_line = lineage.is_line if is_lineage(path) else is_id
        return None if text.split() and all(map(is_line, text.split())) else "it is no list of ids"
    if kind := find_secret(printable(f"{path}\n{text}")):
        return f"it holds what looks like a secret ({kind})"
    parsed = parse_memory(data, path, "local")
    if not parsed.usable:
        return parsed.problems[0].partition(". ")[0]
    try:  # the fields as well, since quoting in the front matter can hide a secret
        with suppress(Invalid, TooLarge):
            check_memory(parsed.memory, None)
    except Refused:
        return "it holds what looks like a secret"
    return None


def read_store(root: Path) -> tuple[dict[str, bytes], dict[str, str]]:
    """Return the bytes of each file that travels, and the reason for each that cannot be read.

    A folder that cannot be listed raises OSError, or its memories would count as deleted.
    """
    found, unreadable = {}, {}
    for folder in sorted(os.listdir(root)):
        names = os.listdir(root / folder) if folder in (GLOBAL, ALIASES) or is_id(folder) else ()
        for path in filter(travels, (f"{folder}/{name}" for name in sorted(names))):
            try:
                found[path] = read_memory_file(root / path)
            except TooLarge:
                unreadable[path] = "it is too large for a memory"
            except (AgentmemError, OSError) as error:
                unreadable[path] = explain(error).cause.removeprefix(f"{root / path}: ")
    return found, unreadable
