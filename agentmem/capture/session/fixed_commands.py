"""Save a provisional memory, a candidate, when a failing command passes after an edit.

That sequence is often ordinary work, so a candidate expires unless it is recalled or edited.
"""

from collections.abc import Iterable

from agentmem.base.dates import expiry_after
from agentmem.base.errors import Refused
from agentmem.base.text import one_line
from agentmem.capture.log import CaptureResult
from agentmem.capture.session.activity import FixedCommand
from agentmem.store import usage
from agentmem.store.captured import is_unedited, with_digest
from agentmem.store.memory import AUTO_CAPTURE, CANDIDATE, Fields, Memory
from agentmem.store.store import Filter, Store
from agentmem.store.write import save, trash
from agentmem.store.write.transaction import transaction

LIFETIME = "14d"


def save_candidates(store: Store, fixes: Iterable[FixedCommand], report: CaptureResult) -> None:
    """Create or update one candidate per command. Paths must be relative to the project."""
    with transaction(store, dry_run=report.dry_run) as changes:
        existing = _by_command(store.stored(Filter(type="gotcha", include_expired=True)))
        deleted = _by_command(trash.deleted(store))
        for number, fix in enumerate(fixes, 1):
            label, old = f"candidate {number}", existing.get(fix.command)
            try:
                if old and not (_is_provisional(old) and is_unedited(old)):
                    report.skipped[label] = f"{old.id} is about the same command"
                elif old:
                    report.saved.append(save.change(changes, old, _fields(fix)))
                elif fix.command in deleted:
                    report.skipped[label] = "the one about this command was deleted"
                else:
                    new = save.NewMemory(_fields(fix), force=True)
                    report.saved.append(save.create(changes, new))
            except Refused as error:
                report.skipped[label] = error.cause


def keep_used_candidates(store: Store) -> None:
    """Remove the expiry from candidates that were recalled or edited.

    This is done here rather than on recall, because hooks never write memories.
    """
    tagged = store.stored(Filter(scope="local", tags=[CANDIDATE], include_expired=True))
    provisional = [memory for memory in tagged if _is_provisional(memory) and not memory.guard]
    used = usage.by_id(store) if provisional else {}
    recalled = {memory_id for memory_id, use in used.items() if "recalled" in use.times}
    kept = [f"local:{m.id}" for m in provisional if m.id in recalled or not is_unedited(m)]
    if kept:
        save.update_all(store, kept, {"expires": None})


def _is_provisional(memory: Memory) -> bool:
    return memory.is_candidate and memory.scope == "local" and memory.expires is not None


def _by_command(memories: Iterable[Memory]) -> dict[str, Memory]:
    return {str(m.metadata["command"]): m for m in memories if "command" in m.metadata}


def _fields(fix: FixedCommand) -> Fields:
    more = f" and {len(fix.paths) - 1} more" if len(fix.paths) > 1 else ""
    changed = f"{fix.paths[-1].rpartition('/')[2]}{more}"
    error = "".join(f"\n    {line}" for line in fix.error.split("\n"))
    failed = f"failed with:\n{error}" if fix.error else "failed with no output."
    fields: Fields = {
        "title": f"`{one_line(fix.command, 50)}` failed until {changed} changed",
        "content": f"`{fix.command}` {failed}\n\nIt passed after edits to {', '.join(fix.paths)}.",
        "type": "gotcha",
        "files": fix.paths,
        "tags": [CANDIDATE],
        "agent": AUTO_CAPTURE,
        "expires": expiry_after(LIFETIME),
        "metadata": {"command": fix.command},
    }
    return with_digest(fields)
