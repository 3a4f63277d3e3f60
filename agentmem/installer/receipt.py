"""The receipt: a record of what install did that the agents' files do not show.

Clean works without it, but may leave empty tables and folders.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

from agentmem.adapters.places import Target
from agentmem.base.errors import AgentmemError
from agentmem.base.files import make_private_dir, read_if_present, write_atomically
from agentmem.base.host import Host
from agentmem.installer.editors.syntax import KeyPath


class InstallOptions(NamedTuple):
    """Which parts to wire."""

    mcp: bool = True
    hooks: bool = True
    allow_tools: bool = False


class InstalledFile(NamedTuple):
    """What install did to one file."""

    created: bool
    # Keys that install made (None), and empty values that it filled (their text, such as `null`).
    made: dict[KeyPath, str | None]
    # The agent that it wires at user scope. A variable may have chosen the file, and be gone later.
    agent: str = ""
    # The person's servers that we added. The record is kept for as long as one of them is there.
    servers: tuple[str, ...] = ()
    # For a whole file or a link: the set-up that wrote it, into which of an agent's folders, and
    # its hash. During a rewrite there are two hashes, so that a crash does not look like an edit.
    owner: str = ""
    folder: str = ""
    hashes: tuple[str, ...] = ()
    is_link: bool = False


class Receipt(NamedTuple):
    """The agents that install wired, the files that it changed and the folders that it created."""

    # By `user` or a project's root, then by agent.
    agents: dict[str, dict[str, InstallOptions]]
    # By real path.
    files: dict[Path, InstalledFile]
    folders: set[Path]

    @classmethod
    def empty(cls) -> "Receipt":
        return cls({}, {}, set())

    def installed(self, target: Target) -> dict[str, InstallOptions]:
        """The agents wired at the target's scope. Changing the result changes the receipt."""
        return self.agents.setdefault("user" if target.scope == "user" else str(target.root), {})

    def union(self, newer: "Receipt") -> "Receipt":
        """Merge with a newer receipt. The result is valid throughout the write between them."""
        agents = {
            where: {**self.agents.get(where, {}), **newer.agents.get(where, {})}
            for where in {*self.agents, *newer.agents}
        }
        files = {**self.files, **newer.files}
        for path in self.files.keys() & newer.files.keys():
            hashes = dict.fromkeys([*self.files[path].hashes, *newer.files[path].hashes])
            files[path] = files[path]._replace(hashes=tuple(hashes))
        return Receipt(agents, files, self.folders | newer.folders)

    def to_json(self) -> dict[str, Any]:
        return {
            "version": 1,
            "agents": {
                where: {name: options._asdict() for name, options in agents.items()}
                for where, agents in self.agents.items()
                if agents
            },
            "files": {
                str(path): {**record._asdict(), "made": list(record.made.items())}
                for path, record in self.files.items()
            },
            "folders": sorted(map(str, self.folders)),
        }


def install_dir(host: Host) -> Path:
    return host.state_dir / "install"


def load_receipt(host: Host) -> Receipt:
    """Read the receipt. A missing or damaged one is read as empty."""
    try:
        data = json.loads(read_if_present(_path(host)) or b"")
        return Receipt(
            {
                where: {
                    name: InstallOptions(*(bool(options[key]) for key in InstallOptions._fields))
                    for name, options in agents.items()
                }
                for where, agents in data["agents"].items()
            },
            {Path(path): _file_record(record) for path, record in data["files"].items()},
            set(map(Path, data["folders"])),
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError, AgentmemError):
        return Receipt.empty()


def save_receipt(host: Host, receipt: Receipt) -> None:
    if not (any(receipt.agents.values()) or receipt.files or receipt.folders):
        _path(host).unlink(missing_ok=True)
    elif receipt.to_json() != load_receipt(host).to_json():
        make_private_dir(install_dir(host))
        text = json.dumps(receipt.to_json(), indent=2, sort_keys=True) + "\n"
        write_atomically(_path(host), text.encode(), mode=0o600)


def _file_record(data: dict[str, Any]) -> InstalledFile:
    return InstalledFile(
        created=data["created"],
        made={tuple(key): source_text for key, source_text in data["made"]},
        agent=str(data.get("agent", "")),
        servers=tuple(map(str, data.get("servers", ()))),
        owner=str(data.get("owner", "")),
        folder=str(data.get("folder", "")),
        hashes=tuple(map(str, data.get("hashes", ()))),
        is_link=bool(data.get("is_link")),
    )


def _path(host: Host) -> Path:
    return install_dir(host) / "receipt.json"
