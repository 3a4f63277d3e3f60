"""Give a repository a new id when it "parts": its remote has changed, or it is a copy.

A new remote may be the same project under a new name, or a new project made from a starter, and
nothing tells which. So the repository takes a copy of its memories along, which is right for both.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from agentmem.base.files import write_atomically
from agentmem.base.host import Host
from agentmem.project import aliases, lineage
from agentmem.project.checkout import Checkout, checkout_at
from agentmem.project.id_record import FormerId, IdRecord, record_path, write_record
from agentmem.project.ids import (
    CLAIM_FILE,
    claim_of,
    has_memories,
    id_of_path,
    is_claimed_by,
    make_id,
)
from agentmem.project.remotes import Remote, parse_remote


def settle(host: Host, checkout: Checkout, record: IdRecord, remotes: Sequence[Remote]) -> IdRecord:
    """Return the repository's up-to-date record. If it has parted, copy its memories."""
    if host.has_scratch_store:  # doctor must leave no trace in the repository
        return record
    with suppress(OSError):  # with a store that cannot be written, it keeps the id for now
        if record.former and not has_memories(host, record.id):
            _catch_up(host, record)
        left_at = _time_of_parting(host, checkout, record, remotes)
        if left_at is not None and checkout.knows_remotes(host):
            return _part(host, checkout, record, remotes, 0 if record.overstayed else left_at)
    return record


def has_left_remote(record: IdRecord, remotes: Sequence[Remote]) -> bool:
    """Whether the record is for a remote, and these are not its addresses."""
    return bool(record.remotes) and set(record.remotes).isdisjoint(remotes)


def _time_of_parting(
    host: Host, checkout: Checkout, record: IdRecord, remotes: Sequence[Remote]
) -> float | None:
    """Return when the repository parted, 0 if that is unknown, or None if it has not."""
    if remotes and aliases.id_of_remote(host, remotes[0]) == _successor(record, remotes):
        return 0  # another clone of its remote has left this id
    if record.is_bare:
        return 0 if _bare_id_is_anothers(host, checkout, record.id, remotes) else None
    if has_left_remote(record, remotes):
        if record.id in aliases.ids_of_remotes(host, remotes):
            return None
        changed = (checkout.common_dir / "config").stat().st_mtime
        return changed if changed >= record_path(checkout).stat().st_mtime else 0
    if record.remotes or os.path.realpath(checkout.main_root) in record.roots:
        return None
    if checkout.main_root.stat().st_ino == record.inode:  # it was moved
        return None
    is_copy = any(checkout_at(Path(root)) for root in record.roots)
    return record_path(checkout).stat().st_ctime if is_copy else 0


def _bare_id_is_anothers(
    host: Host, checkout: Checkout, project_id: str, remotes: Sequence[Remote]
) -> bool:
    """Whether an id that was recorded without its remote comes from another repository."""
    if project_id in map(aliases.plain_id, remotes) or not has_memories(host, project_id):
        return False
    if remotes and aliases.is_aliased_by_another(host, project_id, remotes[0]):
        return True
    if project_id == id_of_path(host, checkout) or is_claimed_by(host, project_id, checkout):
        return False
    if project_id not in aliases.ids_of_remotes(host, remotes):
        return True
    # The alias that leads here may be this clone's own work, unless it was cloned from that remote.
    is_new_clone = not record_path(checkout).exists()
    return not (is_new_clone or _cloned_from(checkout) in remotes or lineage.read(host, project_id))


def _cloned_from(checkout: Checkout) -> Remote | None:
    """Return the remote that the reflog's first line names."""
    try:
        with open(checkout.common_dir / "logs" / "HEAD", encoding="utf-8") as log:
            url = log.readline().partition("\tclone: from ")[2]
    except (OSError, ValueError):
        return None
    return parse_remote(url) if url else None


def _part(
    host: Host, checkout: Checkout, record: IdRecord, remotes: Sequence[Remote], left_at: float
) -> IdRecord:
    left = FormerId(record.id, record.remotes, left_at)
    new_id = _next_id(host, checkout, record, remotes)
    if has_memories(host, left.id):
        is_new = not has_memories(host, new_id)
        _copy(host, left, new_id)
        if is_new:
            write_atomically(host.store_dir / new_id / CLAIM_FILE, claim_of(checkout))
        # It brought these memories to the remote that it leaves, which may have been a wrong one.
        if has_left_remote(record, remotes) and is_claimed_by(host, left.id, checkout):
            for remote in record.remotes:
                aliases.withdraw(host, remote, left.id)
        for remote in remotes:
            current = aliases.id_of_remote(host, remote)
            if current == left.id or not has_memories(host, current):
                aliases.set_alias(host, remote, new_id)
    former = (*(each for each in record.former if each.id != new_id), left)
    parted = record._replace(id=new_id, former=former).seen_at(checkout, remotes)
    with suppress(OSError):  # a read-only checkout derives the same id again
        write_record(checkout, parted)
    return parted


def _next_id(host: Host, checkout: Checkout, record: IdRecord, remotes: Sequence[Remote]) -> str:
    for former in record.former:
        if not set(former.remotes).isdisjoint(remotes):  # it is back
            return former.id
    if remotes:
        known = set(aliases.ids_of_remotes(host, remotes)) - {record.id}
        if not known or _successor(record, remotes) in known:
            return _successor(record, remotes)
        for each in sorted(known):
            if record.id in lineage.read(host, each):  # another clone got there in several steps
                return each
    # It has no remote, or one with another project's memories, which must not gain these.
    root = Path(os.path.realpath(checkout.main_root))
    name = remotes[0].name if remotes else root.name
    return make_id(name, f"{root} {claim_of(checkout)!r} after {record.id}")


def _successor(record: IdRecord, remotes: Sequence[Remote]) -> str:
    return aliases.successor_id(record.id, remotes[0])


def _catch_up(host: Host, record: IdRecord) -> None:
    """Copy the former id's memories, if the repository parted while it used another store."""
    left = next((each for each in reversed(record.former) if has_memories(host, each.id)), None)
    if left and left.id not in lineage.read(host, record.id):
        _copy(host, left, record.id)


def _copy(host: Host, left: FormerId, new_id: str) -> None:
    from agentmem.project.memory_copy import copy_memories  # a hook seldom needs it  # noqa: PLC0415

    copy_memories(host, left.id, new_id, left.left_at)
