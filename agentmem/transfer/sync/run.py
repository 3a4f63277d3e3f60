"""One sync: fetch, merge, change the store, and push.

Each commit is made on top of the remote's, from the files as they are now. No history waits here
to be pushed, so a run that fails or is killed leaves nothing for the next one to finish.
"""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agentmem.base.errors import Refused
from agentmem.base.files import make_private_dir, write_atomically
from agentmem.base.locks import Busy, locked
from agentmem.base.secrets import redact
from agentmem.base.text import one_line
from agentmem.project.git import GitError
from agentmem.store import journal
from agentmem.store.folders import Folder, placeholder, read_memory_file
from agentmem.store.format.conflict_copies import is_certain_copy
from agentmem.store.store import Store
from agentmem.store.write import trash
from agentmem.transfer.sync import address, files, state
from agentmem.transfer.sync.merge import Merged, merge
from agentmem.transfer.sync.repository import RemoteHead, SyncRepository, Tree, blob_id
from agentmem.transfer.sync.state import SyncBase

_ATTEMPTS = 4
# What a hosting service offers to put into a new repository.
_STARTER_FILE = r"(?i)(readme|licen[cs]e|\.gitignore|\.gitattributes)[^/]*"

# A blob id, or None for a deletion, by path.
_Changes = dict[str, str | None]


class SyncResult(NamedTuple):
    """What a sync did. Memories are named by their paths in the store."""

    url: str  # without credentials
    sent: list[str]
    sent_deletions: list[str]
    received: list[str]
    trashed: list[str]
    # Every conflict copy that waits for `review`, in any project.
    conflicts: list[str]
    # Why a file stayed on this machine, and why one of the remote's was not taken.
    withheld: dict[str, str]
    ignored: dict[str, str]

    def to_json(self) -> dict[str, Any]:
        def rows(reasons: dict[str, str]) -> list[dict[str, str]]:
            return [{"path": path, "reason": reason} for path, reason in reasons.items()]

        return {**self._asdict(), "withheld": rows(self.withheld), "ignored": rows(self.ignored)}


def sync(store: Store, typed_url: str | None = None) -> SyncResult:
    """Exchange the private memories of every project with the remote, which is remembered."""
    if store.by_agent:
        raise Refused("an agent cannot sync memories", "Ask the person to run `agentmem sync`.")
    store.settings.refuse_if_in_doubt()
    host = store.host
    url = address.choose_url(host, typed_url)
    with locked(address.sync_dir(host) / ".lock"):
        repository = SyncRepository(host, url)
        repository.prepare()
        address.refuse_project_remote(host, store.project, url, repository.path)
        head = repository.fetch()
        received: _Changes = {}
        for _ in range(_ATTEMPTS):
            base, merged = _merge_with(store, repository, head, url)
            if url != address.saved_url(host):
                address.save_url(host, url)
            fetched = _next_base(base, merged, head.commit, merged.theirs)
            if not _change_store(store, merged, fetched):
                continue
            received |= _changes(merged.ours, merged.tree)
            try:
                _push(store, repository, head, merged, fetched)
            except GitError:
                before, head = head, repository.fetch()
                if head == before:  # otherwise another machine pushed first
                    raise
            else:
                return _result(url, merged, received)
    raise Busy("the memories kept changing during the sync", "Nothing was lost. Run it again.")


def _merge_with(
    store: Store, repository: SyncRepository, head: RemoteHead, url: str
) -> tuple[SyncBase, Merged]:
    base = state.find_base(store.host, repository, head.commit)
    remote = repository.files(head.commit)
    is_ours = base.commit or any(map(files.travels, remote))
    if not is_ours and not all(re.fullmatch(_STARTER_FILE, path) for path in remote):
        raise Refused(
            f"{address.shown(url)} holds other files and no memories, so others may read it",
            f"Nothing was sent. {address.USE_YOUR_OWN}",
            code="project_remote",
        )
    with journal.write_lock(store.host):  # so that no batch is read half written
        local, unreadable = files.read_store(store.host.store_dir)
    return base, merge(repository, base.tree, local, unreadable, remote)


def _next_base(old: SyncBase, merged: Merged, commit: str | None, tree: Tree) -> SyncBase:
    """A path that was left out keeps its old base, and is merged once it can be."""
    left_out = merged.withheld.keys() | merged.ignored.keys()
    return SyncBase(commit, {path: old.tree[path] for path in left_out & old.tree.keys()} | tree)


def _changes(old: Tree, new: Tree) -> _Changes:
    return {path: new.get(path) for path in sorted(old | new) if old.get(path) != new.get(path)}


def _change_store(store: Store, merged: Merged, base: SyncBase) -> bool:
    """Write the remote's changes and the new base together. False if a file has changed since."""
    host = store.host
    writes: dict[Path, bytes | None] = {}
    replaced: dict[Path, bytes] = {}
    with journal.write_lock(host):
        for path, blob in _changes(merged.ours, merged.tree).items():
            file = host.store_dir / path
            old = read_memory_file(file) if os.path.lexists(file) else None
            if merged.ours.get(path) != (None if old is None else blob_id(old)):
                return False
            if old is not None and not files.is_alias(path):
                replaced[file] = old
            make_private_dir(file.parent)
            writes[file] = merged.texts[blob] if blob else None
        trashed = _in_trash(store, replaced, writes)
        writes[state.state_path(host)] = state.encode(base)
        journal.commit(host, {**trashed, **writes}, together=True)
    return True


def _in_trash(
    store: Store, replaced: Mapping[Path, bytes], writes: Mapping[Path, bytes | None]
) -> dict[Path, bytes]:
    """Give each replaced text its path in the trash of its own project."""
    trashed = {}
    for folder in {file.parent for file in replaced}:
        scope = "global" if folder.name == files.GLOBAL else "local"
        owner = Store(store.host, project=store.project, folders=[Folder(scope, folder)])
        newest = max((item.when for item in trash.contents(owner)), default=0)
        for file in (file for file in replaced if file.parent == folder):
            reason = "deleted" if writes[file] is None else "updated"
            path = trash.new_path(owner, placeholder(str(file), scope), reason, after=newest)
            trashed[path] = replaced[file]
    return trashed


def _push(
    store: Store, repository: SyncRepository, head: RemoteHead, merged: Merged, fetched: SyncBase
) -> None:
    if changes := _changes(merged.theirs, merged.tree):
        commit = repository.commit(head.commit, changes, merged.texts)
        # Recorded first: the next run sees from the remote's history whether the push arrived.
        pushed = _next_base(fetched, merged, commit, merged.tree)
        write_atomically(state.state_path(store.host), state.encode(pushed, fetched))
        repository.push(commit, head.branch)


def _result(url: str, merged: Merged, received: _Changes) -> SyncResult:
    def memories(paths: Iterable[str]) -> list[str]:
        return sorted(path for path in paths if not files.is_alias(path))

    def printable(reasons: dict[str, str]) -> dict[str, str]:
        return {redact(one_line(path, 300)): one_line(why) for path, why in sorted(reasons.items())}

    sent = _changes(merged.theirs, merged.tree)
    return SyncResult(
        address.shown(url),
        sent=memories(path for path, blob in sent.items() if blob),
        sent_deletions=memories(path for path, blob in sent.items() if not blob),
        received=memories(path for path, blob in received.items() if blob),
        trashed=memories(path for path, blob in received.items() if not blob),
        conflicts=memories(path for path in merged.tree if is_certain_copy(Path(path).name)),
        withheld=printable(merged.withheld),
        ignored=printable(merged.ignored),
    )
