"""Tell from its path whether a file of the project is a source, and which folder it is about."""

import re
from typing import NamedTuple

from agentmem.base.settings import ADR, RULES

# The rule files that agents read from the folder that they are about.
RULE_FILES = (
    *("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md"),
    *(".claude/CLAUDE.md", ".github/copilot-instructions.md", ".cursorrules"),
)
# One person's own. They are read only to learn what an agent has loaded, and never passed on.
PERSONAL_FILES = ("CLAUDE.local.md", "AGENTS.override.md")
RULE_FOLDERS = {
    ".claude/rules": (".md",),
    ".cursor/rules": (".mdc", ".md"),
    ".github/instructions": (".instructions.md",),
}
ADR_FOLDERS = (
    *("adr", "adrs", "decisions", "decision-records", "decision_records"),
    *("architecture-decisions", "architecture_decisions", "architecture-decision-records"),
)
# A package's decision records are below one of these, or directly in the package.
DOCS_FOLDERS = ("docs", "doc", "documentation", "architecture", "design")
_NO_RECORDS = (
    *("readme", "index", "_index", "toc", "summary", "changelog", "changes", "history"),
    *("contributing", "license", "licence", "code_of_conduct"),
)
# The records in these are examples, not the project's own.
_SAMPLE_FOLDERS = frozenset(("templates", "fixtures", "__fixtures__", "testdata"))
# Other people's code has rules for its own authors.
_FOREIGN_FOLDERS = frozenset(
    ("node_modules", "vendor", "third_party", "site-packages", ".venv", ".git", ".agentmem")
)


class SourceFile(NamedTuple):
    """A file that is read in place."""

    # From the project's root, or absolute for an agent's own notes.
    path: str
    # The source that it belongs to, or "" if it is never passed on.
    source: str
    # The folder that it is about, which is empty for the whole project.
    folder: str = ""

    @property
    def name(self) -> str:
        """Its path from its folder, such as `.claude/rules/tests.md`."""
        return self.path[len(self.folder) :].lstrip("/")


def classify(path: str) -> SourceFile | None:
    """Describe the file at this path from the project's root. Return None if it is no source."""
    names = path.split("/")
    if not _FOREIGN_FOLDERS.isdisjoint(names) or ".claude/worktrees/" in path:
        return None
    rooted = f"/{path}"
    for folder, suffixes in RULE_FOLDERS.items():
        above, found, _ = rooted.partition(f"/{folder}/")
        if found and path.endswith(suffixes):
            return SourceFile(path, RULES, above[1:])
    for name in reversed((*RULE_FILES, *PERSONAL_FILES)):  # .claude/CLAUDE.md before CLAUDE.md
        if rooted.endswith(f"/{name}"):
            return SourceFile(path, RULES if name in RULE_FILES else "", path[: -len(name) - 1])
    return _decision_record(path, names)


def _decision_record(path: str, names: list[str]) -> SourceFile | None:
    *folders, name = (each.lower() for each in names)
    stem, _, suffix = name.rpartition(".")
    # A number makes a record of `0007-email-template.md`, and of `0008-queue/README.md`.
    is_numbered = re.match(r"0*[1-9]\d*\W(?!(?:adr\W)?template$)", stem)
    is_template = stem.endswith("template") or stem.startswith(("template.", "adr-template"))
    has_own_folder = stem in ("readme", "index") and folders and re.match(r"\d+-[a-z]", folders[-1])
    is_other_document = stem.partition(".")[0] in _NO_RECORDS and not has_own_folder
    if suffix not in ("md", "markdown") or is_other_document or (is_template and not is_numbered):
        return None
    if _SAMPLE_FOLDERS.intersection(folders) or not any(each in ADR_FOLDERS for each in folders):
        return None
    depth = next(at for at, each in enumerate(folders) if each in (*DOCS_FOLDERS, *ADR_FOLDERS))
    return SourceFile(path, ADR, "/".join(names[:depth]))
