"""Remember where each project is on this machine, which its folder in the store does not say."""

import json
import os
from contextlib import suppress
from pathlib import Path

from agentmem.base.files import make_private_dir, write_atomically
from agentmem.base.host import Host
from agentmem.project.identity import Project, project_at, record_identity
from agentmem.project.ids import has_memories

# The remotes that each of a project's checkouts has or has had, by its root.
Places = dict[str, list[str]]


def places_of(project: Project) -> Places:
    roots = [project.root, *([project.checkout.main_root] if project.checkout else [])]
    remotes = dict.fromkeys(map(str, (*project.remotes, *project.recorded_remotes)))
    return {root.as_posix(): list(remotes) for root in roots}


def recorded_places(host: Host, project_id: str) -> Places:
    """Return where the memories under this id have been used. Empty if that is not known."""
    try:
        saved = json.loads(_record_path(host, project_id).read_bytes())
        return {root: list(map(str, remotes)) for root, remotes in saved.items()}
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def record_places(host: Host, project: Project) -> None:
    """Note this checkout under each id that has memories, and forget those that are gone."""
    here = places_of(project)
    for project_id in project.ids:
        known = recorded_places(host, project_id)
        if known | here != known and has_memories(host, project_id):
            kept = {root: remotes for root, remotes in known.items() if os.path.isdir(root)}
            path = _record_path(host, project_id)
            with suppress(OSError):
                make_private_dir(path.parent)
                write_atomically(path, json.dumps(kept | here).encode(), mode=0o600)


def revisit_places(host: Host) -> list[Project]:
    """Return the project in each folder that is known, and bring its records up to date."""
    from agentmem.base.caches import recorded_roots  # with it, SQLite, which no trigger needs  # noqa: PLC0415

    ids = (path.stem for path in (host.state_dir / "places").glob("*.json"))
    roots = {Path(root) for each in ids for root in recorded_places(host, each)}
    known = sorted(filter(os.path.isdir, roots | recorded_roots(host)))
    projects = [project_at(host, root) for root in known]
    for project in projects:
        record_identity(host, project)
        record_places(host, project)
    return projects


def _record_path(host: Host, project_id: str) -> Path:
    return host.state_dir / "places" / f"{project_id}.json"
