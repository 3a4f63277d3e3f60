"""Team memories as the rule files that agents read without agentmem."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from agentmem.adapters.entries import BlockEntry
from agentmem.base.secrets import redact
from agentmem.base.text import one_line
from agentmem.installer.add_entry import add_entry, foreign, open_to_write
from agentmem.installer.diff import text_hunk
from agentmem.installer.editors.lines import split_lines
from agentmem.installer.pending_files import PendingFiles
from agentmem.installer.plan import InstallJob
from agentmem.installer.remove_entry import remove_entries
from agentmem.store.context.markup import escape_tags
from agentmem.store.memory import Memory
from agentmem.store.store import Filter, Store

RULE_FILES = {
    "agents": "AGENTS.md",
    "claude": "CLAUDE.md",
    "copilot": ".github/copilot-instructions.md",
    "cursor": ".cursor/rules/agentmem.mdc",
    "gemini": "GEMINI.md",
}
START, END = "<!-- agentmem:start -->", "<!-- agentmem:end -->"

_NOTICE = "<!-- Written by `agentmem export`. Change the memories in .agentmem/, not this text. -->"
# A `.mdc` rule needs front matter, so that file is wholly ours.
_FRONT_MATTER = (
    "---\ndescription: What the team has learned about this project\nalwaysApply: true\n---"
)
_SECTIONS = {
    "guard": "Guarded files",
    "convention": "Conventions",
    "decision": "Decisions",
    "gotcha": "Gotchas",
}
_GUARDS = {"block": "Do not change", "warn": "Ask before you change"}


def exported(store: Store, scopes: Sequence[str]) -> list[Memory]:
    """In an order that is the same in every clone."""
    memories = (
        memory
        for scope in scopes
        for memory in store.stored(Filter(scope=scope, current=True, candidates=False))
    )
    return sorted((m for m in memories if _section(m) in _SECTIONS), key=lambda m: (m.id, m.scope))


def export_jobs(root: Path, targets: Sequence[str], memories: Sequence[Memory]) -> list[InstallJob]:
    text = _render(memories)
    return [
        InstallJob(name, RULE_FILES[name], partial(_export, root / RULE_FILES[name], text), root)
        for name in targets
    ]


def _export(path: Path, text: str, draft: PendingFiles) -> None:
    if path.suffix == ".mdc":
        _export_whole(draft, path, text)
    elif text:
        add_entry(draft, BlockEntry("rule", path, text, START, END))
    else:
        remove_entries(draft, [BlockEntry("rule", path, text, START, END)])


def _export_whole(draft: PendingFiles, path: Path, text: str) -> None:
    file = open_to_write(draft, path) if text else draft.open(path)
    old, is_ours = split_lines(file.text), _NOTICE in file.text
    if text:
        # The name is ours, but a link under it could lead to any file of the project.
        if file.exists and path.is_symlink() and not is_ours:
            raise foreign(file.name)
        whole = f"{_FRONT_MATTER}\n\n{text}"
        if old != split_lines(whole):  # git may have given it other line ends
            file.hunks.append(text_hunk("", old, split_lines(whole)))
            file.write(whole)
    elif is_ours:
        file.hunks.append(text_hunk("", old, []))
        file.delete()
        draft.receipt.files.pop(file.real, None)


def _section(memory: Memory) -> str:
    return "guard" if memory.guard else memory.type


def _render(memories: Sequence[Memory]) -> str:
    if not memories:
        return ""
    lines = [_NOTICE, "", "## Project memory"]
    for section, heading in _SECTIONS.items():
        if members := [memory for memory in memories if _section(memory) == section]:
            lines += ["", f"### {heading}"]
            lines += [line for memory in members for line in ("", *_item(memory))]
    return "\n".join(lines) + "\n"


def _item(memory: Memory) -> Iterator[str]:
    """A list item. Its indentation keeps the content's own headings and fences inside it."""
    yield f"- **{one_line(_safe(memory.title))}**"
    if memory.files:
        files = ", ".join(f"`{one_line(_safe(entry))}`" for entry in memory.files)
        yield f"  ({_GUARDS.get(memory.guard or '', 'Files:')} {files})"
    content = _safe(memory.content).strip("\n")
    if content.rstrip(". ") not in ("", memory.title.rstrip(".")):
        yield ""
        yield from (f"  {line}".rstrip() for line in split_lines(content))


def _safe(text: str) -> str:
    """A hand-written memory was never checked for secrets, and this text gets committed."""
    return escape_tags(redact("\n".join(split_lines(text))))
