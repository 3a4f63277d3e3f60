"""Tell which project a backup or a report was made of."""

from collections.abc import Mapping

from agentmem.project.identity import Project


def is_about(document: Mapping[str, object], project: Project) -> bool:
    """Whether a document was made of this project. Release 0.1.0 wrote only its name."""
    if "projectId" in document:
        return document["projectId"] in project.ids
    names = [project.root.name, *(remote.name for remote in project.spellings)]
    return document.get("project") in names
