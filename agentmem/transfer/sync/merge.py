"""Work out what the store and the remote should both hold. Nothing here changes either."""

import unicodedata
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from agentmem.base.limits import IMPORT, MEMORY_FILE
from agentmem.base.text import decode
from agentmem.store.format.conflict_copies import copy_path
from agentmem.transfer.sync import files
from agentmem.transfer.sync.repository import RemoteFile, SyncRepository, Tree, blob_id


class Merged(NamedTuple):
    """The outcome of a merge. The trees leave out every path that is withheld or ignored."""

    ours: Tree
    theirs: Tree
    tree: Tree
    # The bytes of every blob that one side lacks.
    texts: dict[str, bytes]
    # Why a file here is not sent, and why one of the remote's is not taken, by path.
    withheld: dict[str, str]
    ignored: dict[str, str]


def merge(
    repository: SyncRepository,
    base: Tree,
    local: dict[str, bytes],
    unreadable: dict[str, str],
    remote: dict[str, RemoteFile],
) -> Merged:
    """Merge the store's files with the remote's. `base` is what both held at the last sync."""
    ours = {path: blob_id(data) for path, data in local.items()}
    withheld = unreadable | _check_outgoing(local, ours, remote)
    ignored, texts = _check_incoming(repository, base, ours, remote)
    theirs = {path: file.blob for path, file in remote.items() if files.travels(path)}
    base, ours, theirs = (
        {path: blob for path, blob in side.items() if path not in withheld and path not in ignored}
        for side in (base, ours, theirs)
    )
    texts |= {blob: local[path] for path, blob in ours.items()}

    tree = {path: blob for path, blob in ours.items() if theirs.get(path) == blob}
    if ours != theirs:
        old, here, there = (
            {path: blob for path, blob in side.items() if path not in tree}
            for side in (base, ours, theirs)
        )
        tree |= repository.merge((old, here, there), texts)
    merged = Merged(ours, theirs, tree, texts, withheld, ignored)
    for path in [path for path, blob in tree.items() if not blob]:
        _keep_both(merged, path)
    for path in [path for path in tree if files.is_alias(path)]:
        _keep_every_id(merged, path)
    return merged


def _check_outgoing(
    local: dict[str, bytes], ours: Tree, remote: dict[str, RemoteFile]
) -> dict[str, str]:
    return {
        path: problem
        for path, data in local.items()
        if path not in remote or remote[path].blob != ours[path]
        if (problem := files.name_problem(path) or files.content_problem(path, data))
    }


def _check_incoming(
    repository: SyncRepository, base: Tree, ours: Tree, remote: dict[str, RemoteFile]
) -> tuple[dict[str, str], dict[str, bytes]]:
    """Return why each unfit file of the remote is ignored, and the bytes of the other new ones."""
    ignored, wanted = {}, {}
    names = {_folded(path): path for path in ours}
    for path, file in remote.items():
        if "/" not in path:  # such as a README, which is no fault
            continue
        if problem := _entry_problem(path, file):
            ignored[path] = problem
        elif path not in ours and names.setdefault(_folded(path), path) != path:
            ignored[path] = "on some systems its name is the same as another memory's"
        elif file.blob != ours.get(path):
            wanted[path] = file
    total = sum(file.size for file in wanted.values())
    IMPORT.check(total, "what the remote holds", "Check that it is the right repository.")
    texts = repository.read(file.blob for file in wanted.values())
    for path, file in wanted.items():
        is_new = file.blob != base.get(path)
        if is_new and (problem := files.content_problem(path, texts[file.blob])):
            ignored[path] = problem
    return ignored, texts


def _entry_problem(path: str, file: RemoteFile) -> str | None:
    if not files.travels(path):
        return "it is neither a memory nor a project alias"
    if not file.is_regular:
        return "it is not a regular file"
    if file.size > MEMORY_FILE.most:
        return f"it is over {MEMORY_FILE.spelled}"
    return files.name_problem(path)


def _folded(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _keep_both(merged: Merged, path: str) -> None:
    """Resolve a conflict: an edit outlives a deletion, and a second edit becomes a copy."""
    ours, theirs = merged.ours.get(path), merged.theirs.get(path)
    if not (ours and theirs):
        if survivor := ours or theirs:
            merged.tree[path] = survivor
        else:
            del merged.tree[path]
    elif files.is_alias(path):
        merged.tree[path] = theirs  # `_keep_every_id` adds ours
    else:
        merged.tree[path] = ours
        merged.tree[copy_path(Path(path), merged.texts[theirs]).as_posix()] = theirs


def _keep_every_id(merged: Merged, path: str) -> None:
    """List every id that either machine has used for a remote, so that its clones read them all."""

    def ids(*blobs: str | None) -> set[str]:
        return {each for blob in blobs if blob for each in decode(merged.texts[blob]).split()}

    alias = path.removesuffix(files.MORE_IDS)
    more = alias + files.MORE_IDS
    if more in merged.withheld or more in merged.ignored:
        return
    wanted = ids(merged.ours.get(path), merged.theirs.get(path))
    # An alias hides the folder of its own name, in which another machine may have saved.
    own = PurePosixPath(alias).name
    if any(each.startswith(f"{own}/") for each in merged.tree):
        wanted.add(own)
    if wanted - ids(merged.tree.get(alias), merged.tree.get(more)):
        data = "".join(f"{each}\n" for each in sorted(wanted | ids(merged.tree.get(more)))).encode()
        merged.tree[more] = blob_id(data)
        merged.texts[blob_id(data)] = data
