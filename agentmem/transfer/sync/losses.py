"""Tell what was lost by accident from what was deleted or shortened on purpose."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Literal

from agentmem.base.text import decode
from agentmem.store.folders import Folder
from agentmem.store.format.conflict_copies import is_certain_copy, original_of
from agentmem.store.format.reader import parse_memory
from agentmem.store.memory import Memory
from agentmem.store.store import Store
from agentmem.store.write import trash
from agentmem.store.write.validation import weakening
from agentmem.transfer.sync import files
from agentmem.transfer.sync.projects import project_name
from agentmem.transfer.sync.questions import Question
from agentmem.transfer.sync.repository import SyncRepository
from agentmem.transfer.sync.screen import Sides

# From this many deletions on, the person is asked: of any kind, and of those that left nothing in
# the trash.
_MANY, _MANY_WITHOUT_TRACE = 10, 5
_REMOVED = ("deleted", "expired")
# Why a memory leaves its folder while what it said lives on, or was meant to end.
_ROUTINE = ("replaced", trash.PROMOTED)

_Damage = Literal["truncated", "weakened", "reverted"]


def folder_store(store: Store, folder: str) -> Store:
    """Return a view of one folder of the store, such as another project's."""
    scope = "global" if folder == files.GLOBAL else "local"
    path = store.host.store_dir / folder
    return Store(store.host, project=store.project, folders=[Folder(scope, path)])


class Losses:
    """Finds the changes of this machine that may be accidents."""

    def __init__(
        self, store: Store, repository: SyncRepository, sides: Sides, commit: str | None
    ) -> None:
        self._store, self._repository, self._sides, self._commit = store, repository, sides, commit
        self._trash: dict[str, dict[str, list[trash.Trashed]]] = {}
        changed = {
            path: blob
            for path, blob in sides.base.items()
            if sides.ours.get(path) not in (blob, sides.theirs.get(path))
        }
        texts = repository.read(changed.values())
        # The text at the last sync of each file that is changed or gone here.
        self._old = {path: texts[blob] for path, blob in changed.items()}

    def questions(self, unconfirmed: Collection[str]) -> Iterator[Question]:
        """Yield what the person must confirm. Earlier runs held back the `unconfirmed` paths."""
        gone, damaged = self._gone(), self._damaged()
        # One sign alone can be an edit by hand. Two in a folder look like a restored backup.
        without_trace = (p for paths in gone.values() for p in paths if not self._was_removed(p))
        damaged_folders = Counter(map(files.folder_of, damaged))
        signs = damaged_folders + Counter(set(map(files.folder_of, without_trace)))
        rolled_back = {folder for folder, number in signs.items() if number > 1}
        yield from self._deletions(gone, unconfirmed, rolled_back)
        for path, kind in damaged.items():
            folder = files.folder_of(path)
            if kind != "reverted" or folder in rolled_back or path in unconfirmed:
                yield Question(kind, folder, project_name(self._store.host, folder), (path,))

    def _deletions(
        self, gone: dict[str, list[str]], unconfirmed: Collection[str], rolled_back: set[str]
    ) -> Iterator[Question]:
        """Yield a question for each folder that has lost a guard, all of its files, or many."""
        surviving = {files.folder_of(path) for path in self._sides.base.keys() & self._sides.ours}
        doubtful = {
            folder
            for folder, paths in gone.items()
            if any(path in unconfirmed for path in paths)
            or self._are_many(paths)
            or any(map(self._is_lost_guard, paths))
            or (folder in rolled_back and not all(map(self._was_removed, paths)))
            or (folder not in surviving and not self._is_tidying(folder, paths))
        }
        others = [path for folder in gone.keys() - doubtful for path in gone[folder]]
        for folder in sorted(gone if self._are_many(others) else doubtful):
            name = project_name(self._store.host, folder)
            yield Question("deleted", folder, name, tuple(gone[folder]))

    def _damaged(self) -> dict[str, _Damage]:
        """Return the files that lost something in an edit which agentmem did not make."""
        sides = self._sides
        edited = [
            path
            for path in self._old
            if path in sides.ours and not files.is_alias(path) and not self._is_in_trash(path)
        ]
        earlier = self._repository.earlier_blobs(self._commit) if edited else set()
        damaged: dict[str, _Damage] = {}
        for path in edited:
            old, new = self._old[path], sides.texts[sides.ours[path]]
            before, after = _parsed(path, old), _parsed(path, new)
            if _is_cut_short(path, old, new):
                damaged[path] = "truncated"
            elif before.guard and weakening(after, before):
                damaged[path] = "weakened"
            elif (path, sides.ours[path]) in earlier or _is_dated_earlier(after, before):
                damaged[path] = "reverted"
        return damaged

    def _gone(self) -> dict[str, list[str]]:
        """Return the deleted files by folder, without those that were moved or replaced."""
        sides, gone = self._sides, defaultdict(list)
        # What another machine has changed meanwhile comes back by itself.
        missing = [
            path
            for path, blob in sides.base.items()
            if path not in sides.ours and sides.theirs.get(path) == blob
        ]
        added = [path for path in sides.ours if path not in sides.base] if missing else []
        renamed = {(files.folder_of(path), sides.ours[path]) for path in added}
        folded = set(map(files.folded, sides.ours)) if missing else set()
        for path in missing:
            folder = files.folder_of(path)
            is_moved = (folder, sides.base[path]) in renamed or files.folded(path) in folded
            is_routine = self._last_reason(path) in _ROUTINE and not self._is_lost_guard(path)
            if not is_moved and not is_routine:
                gone[folder].append(path)
        # Settling a conflict deletes its copy.
        return {
            folder: paths
            for folder, paths in gone.items()
            if not all(map(_is_copy, paths)) or any(map(self._is_lost_guard, paths))
        }

    def _is_lost_guard(self, path: str) -> bool:
        """Whether a file that is gone was a guard, and agentmem did not remove it."""
        if files.is_alias(path) or not _parsed(path, self._old[path]).guard:
            return False
        if _is_copy(path):  # settling puts its text in use, or into its original's trash
            folder, blob = files.folder_of(path), self._sides.base[path]
            in_use = (b for p, b in self._sides.ours.items() if files.folder_of(p) == folder)
            return not (blob in in_use or self._is_in_trash(path) or self._was_erased(path))
        was_trashed = self._last_reason(path) in (*_REMOVED, *_ROUTINE, "undone")
        return not ((was_trashed and self._is_in_trash(path)) or self._was_erased(path))

    def _are_many(self, paths: list[str]) -> bool:
        memories = [path for path in paths if not _is_copy(path)]
        without_trace = [path for path in memories if not self._was_removed(path)]
        return len(memories) >= _MANY or len(without_trace) >= _MANY_WITHOUT_TRACE

    def _is_tidying(self, folder: str, paths: list[str]) -> bool:
        """Whether `rm` removed them all, and there is only one or the folder is still in use."""
        lives_on = folder == files.GLOBAL or folder in self._folders_in_use
        return all(map(self._was_removed, paths)) and (lives_on or len(paths) == 1)

    @cached_property
    def _folders_in_use(self) -> set[str]:
        return set(map(files.folder_of, self._sides.ours))

    def _was_removed(self, path: str) -> bool:
        return self._last_reason(path) in _REMOVED or self._was_erased(path)

    def _was_erased(self, path: str) -> bool:
        return trash.was_erased(self._store.host.store_dir / files.folder_of(path), self._old[path])

    def _is_in_trash(self, path: str) -> bool:
        """Whether the trash has the text of the last sync, as after any change by agentmem."""
        versions = self._versions(path)
        if _is_copy(path):
            versions = versions + self._versions((original_of(path) or path).replace("\\", "/"))
        return any(version.path.read_bytes() == self._old[path] for version in versions)

    def _last_reason(self, path: str) -> str | None:
        return next((version.reason for version in self._versions(path)), None)

    def _versions(self, path: str) -> list[trash.Trashed]:
        """Return what the trash holds of a memory, newest first."""
        folder, _, name = path.partition("/")
        if folder not in self._trash:
            self._trash[folder] = defaultdict(list)
            for version in trash.contents(folder_store(self._store, folder)):
                if version.scope != "team":
                    self._trash[folder][version.id].append(version)
        return self._trash[folder][name[: -len(".md")]]


def _is_copy(path: str) -> bool:
    return is_certain_copy(path.partition("/")[2])


def _parsed(path: str, data: bytes) -> Memory:
    return parse_memory(data, path, "local").memory


def _is_dated_earlier(new: Memory, old: Memory) -> bool:
    return (new.updated or new.date or "") < (old.updated or old.date or "")


def _is_cut_short(path: str, old: bytes, new: bytes) -> bool:
    """Whether `new` has lost its content, or is the start of `old` and ends too soon."""
    before, after = (_parsed(path, data).content for data in (old, new))
    if before and not after:
        return True
    if not old.startswith(new) or before == after:
        return False
    # Deleting the last lines is an ordinary edit, unless they were most of the text.
    ends_a_line = decode(new).endswith("\n") or old[len(new) :].startswith((b"\n", b"\r"))
    return not ends_a_line or len(after) < len(before) / 2
