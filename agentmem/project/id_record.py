"""`.git/agentmem-id`: a repository's id, and on a second line its remote, paths and old ids."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from agentmem.base.files import remove_temp_files, write_atomically
from agentmem.project.checkout import Checkout
from agentmem.project.ids import is_id
from agentmem.project.remotes import Remote


class FormerId(NamedTuple):
    """An id that a repository has left."""

    id: str
    remotes: tuple[Remote, ...]
    # What was saved under the id after this time is another clone's. 0 if the time is unknown.
    left_at: float


class IdRecord(NamedTuple):
    """The contents of `.git/agentmem-id`."""

    id: str
    # The addresses of its remote.
    remotes: tuple[Remote, ...] = ()
    # The paths that it is known under: a container may mount it at a second one.
    roots: tuple[str, ...] = ()
    inode: int = 0
    # Oldest first.
    former: tuple[FormerId, ...] = ()
    # Whether it has used the id while its remote was another, or could not be found out.
    overstayed: bool = False

    @property
    def is_bare(self) -> bool:
        """Whether it has only the id, as 0.1.0 and 0.2.0 wrote it."""
        return not self.roots

    def seen_at(self, checkout: Checkout, remotes: Sequence[Remote]) -> "IdRecord":
        """Return the record for the repository's present place and remote."""
        record = self._replace(remotes=tuple(remotes), overstayed=False)
        root, inode = os.path.realpath(checkout.main_root), checkout.main_root.stat().st_ino
        if root in self.roots:
            return record if len(self.roots) > 1 else record._replace(inode=inode)
        has_moved = inode == self.inode
        elsewhere = () if has_moved else (each for each in self.roots if not os.path.exists(each))
        return record._replace(roots=(*elsewhere, root), inode=inode)


def record_path(checkout: Checkout) -> Path:
    return checkout.common_dir / "agentmem-id"


def read_record(checkout: Checkout) -> IdRecord | None:
    try:
        first, _, details = record_path(checkout).read_text("ascii").strip().partition("\n")
    except (OSError, ValueError):
        return None
    project_id = first.strip()
    if not is_id(project_id):
        return None
    try:
        return _with_details(project_id, json.loads(details))
    except (ValueError, TypeError, KeyError, RecursionError):
        return IdRecord(project_id)


def write_record(checkout: Checkout, record: IdRecord) -> None:
    details = record._asdict()
    text = f"{details.pop('id')}\n{json.dumps(details)}\n"
    # What a killed writer left. A live one then fails, and it had the same record to write.
    remove_temp_files(record_path(checkout).parent)
    write_atomically(record_path(checkout), text.encode())


def _with_details(project_id: str, details: Any) -> IdRecord:
    former = tuple(
        FormerId(each, _remotes(remotes), float(left_at))
        for each, remotes, left_at in details["former"]
        if is_id(each)  # it becomes part of a path
    )
    return IdRecord(
        project_id,
        _remotes(details["remotes"]),
        tuple(map(str, details["roots"])),
        int(details["inode"]),
        former,
        bool(details["overstayed"]),
    )


def _remotes(pairs: Any) -> tuple[Remote, ...]:
    return tuple(Remote(str(host), str(path)) for host, path in pairs)
