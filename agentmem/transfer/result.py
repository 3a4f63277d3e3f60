"""The result of an import, or of its dry run."""

from dataclasses import dataclass, field
from typing import Any

from agentmem.base.text import count
from agentmem.store.memory import Memory
from agentmem.transfer.records import Skipped

# The codes of items that were skipped on purpose. Any other code is a problem to report.
EXISTS, FILTERED = "exists", "filtered"
_INTENDED = (EXISTS, FILTERED, "ignored", "replaced")


@dataclass
class SourceResult:
    """What was imported from one source, and what was skipped."""

    format: str
    place: str
    added: list[Memory] = field(default_factory=list)
    links: int = 0
    # Maps each record's name in the source to its memory's id, including existing memories.
    ids: dict[str, str] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass
class ImportResult:
    """The results of all the sources of one import."""

    sources: list[SourceResult]
    dry_run: bool

    @property
    def added(self) -> list[Memory]:
        return [memory for source in self.sources for memory in source.added]

    @property
    def links(self) -> int:
        return sum(source.links for source in self.sources)

    @property
    def skipped(self) -> list[Skipped]:
        return [each for source in self.sources for each in source.skipped]

    @property
    def warnings(self) -> list[str]:
        return [each for source in self.sources for each in source.warnings]

    @property
    def refused(self) -> bool:
        """Whether an item was rejected, and none was imported or already present."""
        has_errors = any(each.code not in _INTENDED for each in self.skipped)
        return has_errors and not any(source.ids for source in self.sources)

    def summary(self, project: str) -> str:
        scopes = ", ".join(sorted({memory.scope for memory in self.added}))
        where = f"{scopes} scope, project {project}" if scopes else f"project {project}"
        links = f" and {count(self.links, 'link')}" if self.links else ""
        skipped = f" Skipped {len(self.skipped):,}." if self.skipped else ""
        verb = "Would import" if self.dry_run else "Imported"
        return f"{verb} {count(len(self.added), 'memory')}{links} ({where}).{skipped}"

    def to_json(self) -> dict[str, Any]:
        return {
            "dry_run": self.dry_run,
            "imported": len(self.added),
            "links": self.links,
            "ids": {old: new for source in self.sources for old, new in source.ids.items()},
            "memories": [{"id": m.id, "title": m.title, "scope": m.scope} for m in self.added],
            "skipped": [
                {**each._asdict(), "source": source.place}
                for source in self.sources
                for each in source.skipped
            ],
            "sources": [
                {"format": source.format, "path": source.place, "imported": len(source.added)}
                for source in self.sources
            ],
        }
