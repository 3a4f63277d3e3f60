"""What an import did, or would do."""

from dataclasses import dataclass, field
from typing import Any

from agentmem.base.text import count
from agentmem.store.memory import Memory
from agentmem.transfer.records import Skipped

# The codes of items that were left out as intended. Any other needs a person's eye.
EXISTS, FILTERED = "exists", "filtered"
_INTENDED = (EXISTS, FILTERED, "ignored", "replaced")


@dataclass
class SourceResult:
    format: str
    place: str
    added: list[Memory] = field(default_factory=list)
    links: int = 0
    # From its name in the source to its id here, also for what was here before.
    ids: dict[str, str] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass
class ImportResult:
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
        """Whether something was wrong, and nothing was of use."""
        faults = any(each.code not in _INTENDED for each in self.skipped)
        return faults and not any(source.ids for source in self.sources)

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
