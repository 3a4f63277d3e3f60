"""Choose the memories for what an agent has just done: touched a file, run a command, or failed."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from agentmem.base.text import short_hash
from agentmem.store.index import queries
from agentmem.store.memory import LINKED, Memory
from agentmem.store.search import file_fit, known_errors
from agentmem.store.store import Filter, Hit, Store, with_cache_recovery

# How well memories match a session's prompts: log odds by hashed id, so it holds no text.
TaskOdds = Mapping[str, float]

# Up to this many memories about a file's folders are all shown. Of more, at most this many are.
FEW = 3
_MAX_LINKED, _MAX_JUDGED_PATHS, _MAX_FIXES = 200, 10, 2
_MAX_IN_TASK = 50
# Each later prompt takes this from the log odds, so that a follow-up keeps the task for a while.
_FADING = 0.5
_CURRENT = Filter(current=True)
_LINKED = Filter(LINKED, current=True)
_WHOLE_RULE_FILE = 6000


class LeftOut(NamedTuple):
    """The memories that apply only through a folder or glob, and do not fit the task."""

    size: int = 0
    # The same for all files that have the same such memories, whichever of them fit.
    key: str = ""
    # The sources that hold some of them.
    files: tuple[str, ...] = ()


class ForFiles(NamedTuple):
    """The memories whose `files` cover the files that were touched."""

    # Those to show, each with the path that it is for. The files' own come first.
    own: list[tuple[Memory, str]]
    fitting: list[tuple[Memory, str]]
    left_out: LeftOut


def updated_task(task: TaskOdds, log_odds: Mapping[str, float]) -> dict[str, float]:
    """Add what a new prompt matched, by id, to a session's task."""
    merged = {key: odds - _FADING for key, odds in task.items()}
    for memory_id, odds in log_odds.items():
        key = short_hash(memory_id)
        merged[key] = max(odds, merged.get(key, odds))
    return dict(sorted(merged.items(), key=lambda item: -item[1])[:_MAX_IN_TASK])


@with_cache_recovery
def for_files(store: Store, paths: Sequence[str], task: TaskOdds) -> ForFiles:
    """Choose among the memories linked to `paths`, which start at the project's root."""
    own: dict[int, str] = {}
    fitting: dict[int, str] = {}
    applying: set[int] = set()
    judged = 0
    with store.index.snapshot() as index:
        for path in paths:
            always, through_folder = queries.about_file(index, path)
            own |= dict.fromkeys(always[:_MAX_LINKED], path)
            applying.update(through_folder)
            if len(through_folder) <= FEW:
                fitting |= dict.fromkeys(through_folder, path)
            elif (judged := judged + 1) <= _MAX_JUDGED_PATHS:
                fitting |= dict.fromkeys(_fitting(store, path, through_folder, task), path)
        memories = {row: store.as_shown(m) for row, m in index.load({*own, *fitting}).items()}
    return ForFiles(
        [(memories[row], path) for row, path in own.items()],
        [(memories[row], path) for row, path in fitting.items() if row not in own],
        LeftOut(len(applying - memories.keys()), short_hash(repr(sorted(applying)))),
    )


def file_features(
    store: Store, path: str, rows: Mapping[int, str], task: TaskOdds
) -> dict[int, dict[str, float]]:
    """Return the features by which `rows`, given with their ids, are judged for `path`."""
    matched = {row: task[key] for row, name in rows.items() if (key := short_hash(name)) in task}
    memories = store.index.load({*matched, *list(rows)[:_MAX_LINKED]})
    return file_fit.features(store.index.db, path, memories, matched)


@with_cache_recovery
def rules_for_files(store: Store, paths: Sequence[str], task: TaskOdds) -> ForFiles:
    """Choose among the linked memories that apply to `paths`, the nearest folder's first.

    A short rule file is given whole, as an agent would load it. Of a long one, what fits the task.
    """
    chosen: dict[int, tuple[Memory, str]] = {}
    applying: dict[int, Memory] = {}
    paths = paths[:_MAX_JUDGED_PATHS]
    if store.index_for(_LINKED, paths).agent_files is None:
        return ForFiles([], [], LeftOut())
    with store.index.snapshot() as index:
        for path in paths:
            where, values = queries.condition(index, _LINKED._replace(files=(path,)))
            by_file: dict[str, dict[int, Memory]] = {}
            for row, memory in index.select(f"WHERE {where}", values).items():
                by_file.setdefault(memory.path, {})[row] = memory
            for found in by_file.values():
                applying.update(found)
                rows = _rules_to_give(store, path, found, task)
                chosen |= {row: (found[row], path) for row in rows}
    ordered = sorted(
        chosen.values(), key=lambda x: (-x[0].files[0].count("/"), x[0].path, x[0].metadata["line"])
    )
    rest = [memory.metadata["file"] for row, memory in applying.items() if row not in chosen]
    key = short_hash(repr(sorted(applying)))
    return ForFiles([], ordered, LeftOut(len(rest), key, tuple(sorted(set(rest)))))


def _rules_to_give(
    store: Store, path: str, found: Mapping[int, Memory], task: TaskOdds
) -> list[int]:
    is_short = sum(len(memory.content) for memory in found.values()) <= _WHOLE_RULE_FILE
    if is_short and all(memory.type == "convention" for memory in found.values()):
        return list(found)
    return _fitting(store, path, {row: memory.id for row, memory in found.items()}, task)


@with_cache_recovery
def for_command(store: Store, has_run: Callable[[str], bool]) -> list[tuple[Memory, str]]:
    """Return the memories that are no guards and name a command that has run, with its pattern."""
    with store.index.snapshot() as index:
        patterns = queries.command_patterns(index)
        ran = {pattern for pattern in {pattern for _, pattern in patterns} if has_run(pattern)}
        rows = {row: pattern for row, pattern in patterns if pattern in ran}
        memories = index.load(rows)
    return [(memories[row], pattern) for row, pattern in rows.items()]


@with_cache_recovery
def for_failure(store: Store, output: str, status: int | None) -> list[Hit]:
    """Return the memories that hold the error with which a command failed."""
    with store.index.snapshot() as index:
        excluded, _ = queries.pool(index, _CURRENT)
        found = known_errors.find(index.db, output, status, excluded)[:_MAX_FIXES]
        memories = index.load(each.row for each in found)
    return [Hit(store.as_shown(memories[x.row]), 0, True, "", stems=x.stems) for x in found]


def _fitting(store: Store, path: str, rows: Mapping[int, str], task: TaskOdds) -> list[int]:
    return file_fit.fitting(file_features(store, path, rows, task))[:FEW]
