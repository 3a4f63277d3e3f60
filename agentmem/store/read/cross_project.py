"""Searching the private memories of other projects, where the settings allow it."""

from fnmatch import fnmatchcase

from agentmem.base.errors import Refused
from agentmem.base.settings import SEARCH_PROJECTS, Settings
from agentmem.project.ids import is_id
from agentmem.store.folders import Folder
from agentmem.store.store import Filter, Hit, Store


def search_everywhere(store: Store, query: str, wanted: Filter, *, limit: int) -> list[Hit]:
    """Rank this project's memories with those of allowed projects, whose code is never read."""
    if not store.settings.get(SEARCH_PROJECTS):
        raise Refused(
            "searching across projects is off",
            "Allow some projects first: agentmem config search.projects 'shop,billing' (or '*').",
        )
    own = {folder.path for folder in store.folders}
    root = store.host.store_dir
    others = [
        Folder("local", path)
        for path in (sorted(root.iterdir()) if root.is_dir() else ())
        if is_id(path.name) and path not in own and is_searchable(path.name, store.settings)
    ]
    folders = (*store.folders, *others)
    with Store(store.host, project=store.project, folders=folders, check=store.check) as wide:
        wide.sources, wide.reader = store.sources, store.reader
        hits = wide.search(query, wanted, limit=limit)
    names = {str(folder.path): folder.path.name for folder in others}
    return [_annotated(store, hit, names.get(hit.memory.folder)) for hit in hits]


def is_searchable(project_id: str, settings: Settings) -> bool:
    """Whether the person lets agents in other projects read this one's memories."""
    allowed = [pattern.lower() for pattern in settings.get(SEARCH_PROJECTS)]
    name = project_id.rpartition("-")[0]
    return any(fnmatchcase(each, pattern) for each in (project_id, name) for pattern in allowed)


def _annotated(store: Store, hit: Hit, project_id: str | None) -> Hit:
    """Annotate a hit of the project `project_id`, or with None, of this project."""
    if project_id is None:  # only this project's own store can compute the flags
        return hit._replace(memory=store.annotate(hit.memory))
    flags = tuple(flag for flag in hit.memory.flags if flag not in hit.memory.stale_flags)
    memory = hit.memory._replace(flags=flags, notes=(f"from the project {project_id}",))
    return hit._replace(memory=memory, confident=False, project=project_id)
