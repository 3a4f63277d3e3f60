"""`_aliases/ID.from`: the ids whose memories were copied to an id, and which texts those were.

It is the base of every later merge between two such folders, and sync carries it to other machines.
A line is `SOURCE`, or `SOURCE:FINGERPRINT` for a text that the two folders have both had.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from agentmem.base.host import Host
from agentmem.base.text import short_hash
from agentmem.project import aliases
from agentmem.project.ids import is_id

SUFFIX = ".from"

# The fingerprints, by the id of their source.
Lineage = dict[str, set[str]]


def fingerprint(name: str, data: bytes, *, trashed: bool = False) -> str:
    """Identify one text of a memory's file, in use or in the trash, without revealing it."""
    return short_hash(f"{name}/{trashed:d}/{short_hash(data)}")


def is_line(text: str) -> bool:
    found = re.fullmatch(r"([^:]+)(:[0-9a-f]{12})?", text)
    return found is not None and is_id(found[1])


def parse(data: bytes) -> Lineage:
    lineage: Lineage = {}
    for line in filter(is_line, data.decode("ascii", "replace").split()):
        source, *prints = line.split(":")
        lineage.setdefault(source, set()).update(prints)
    return lineage


def read(host: Host, project_id: str) -> Lineage:
    try:
        return parse(_path(host, project_id).read_bytes())
    except OSError:
        return {}


def shared(host: Host, one: str, other: str) -> set[str]:
    """Return the fingerprints of the texts that two folders have both had."""
    return read(host, one).get(other, set()) | read(host, other).get(one, set())


def record(host: Host, source: str, target: str, prints: Iterable[str]) -> None:
    """Note that these texts were copied from `source` to `target`."""
    if target in read(host, source):  # it went back to an earlier id
        source, target = target, source
    lineage = read(host, target)
    if source not in lineage:
        lineage = read(host, source) | lineage
    lineage.setdefault(source, set()).update(prints)
    write(host, target, lineage)


def write(host: Host, project_id: str, lineage: Lineage) -> None:
    lines = [*lineage, *(f"{each}:{text}" for each, texts in lineage.items() for text in texts)]
    aliases.write_lines(_path(host, project_id), sorted(lines))


def _path(host: Host, project_id: str) -> Path:
    return host.store_dir / aliases.FOLDER / f"{project_id}{SUFFIX}"
