"""Finds the project that a tool call is about. If that is unclear, the call fails."""

import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from agentmem.adapters import registry
from agentmem.base.errors import Invalid, NotFound, Refused
from agentmem.base.host import Host
from agentmem.base.settings import SEARCH_PROJECTS, load_settings
from agentmem.base.text import one_line
from agentmem.codeindex.parse.symbol_hash import symbol_hash
from agentmem.project.identity import find_project, is_no_project, project_at
from agentmem.server.tool import Tool
from agentmem.store.folders import Check, has_signature
from agentmem.store.read.cross_project import is_searchable
from agentmem.store.store import Store


class OtherProjects:
    """Lets one connection into the projects that it names in `project_path`."""

    def __init__(self) -> None:
        self._approved: set[str] = set()

    def enter(self, own: Host, project_path: str, tool: Tool, client: str) -> Host:
        """Return the host with the named project, unless that would read it without approval."""
        host = _at_path(own, project_path)
        named, own_project = find_project(host), find_project(own)
        if named.id == own_project.id or is_searchable(named.id, load_settings(own)):
            return host
        agent = registry.for_client(client)
        has_project = not is_no_project(own, own_project)
        if agent and agent.servers.runs_tools_unasked:
            if has_project:
                hint = f"The person can allow it: agentmem config {SEARCH_PROJECTS.key} NAME"
                raise _refusal(tool, hint)
        elif not tool.preapproved:
            self._approved.add(named.id)  # the person could have declined this call
        elif named.id not in self._approved and (agent or has_project):
            raise _refusal(tool, "First call memory_search or memory_list with this project_path.")
        return host


def _refusal(tool: Tool, hint: str) -> Refused:
    cause = f"{tool.name} may run without asking the person, so it cannot open another project"
    return Refused(cause, hint, code="other_project")


def _at_path(host: Host, project_path: str) -> Host:
    path = host.resolve(project_path)
    if not os.path.exists(path):
        raise NotFound(
            f"project_path {one_line(project_path, 200)!r} does not exist",
            "Give the absolute path of the project's folder.",
        )
    return host._replace(project=path if path.is_dir() else path.parent)


def at_roots(host: Host, uris: Iterable[str]) -> Host:
    """Return the host with the client's one open project. With several, a call must name one."""
    folders = (Path(url2pathname(urlsplit(uri).path)) for uri in uris if uri.startswith("file:"))
    projects = {(p := project_at(host, folder)).root: p for folder in folders if folder.is_dir()}
    roots = [root for root, project in projects.items() if not is_no_project(host, project)]
    if len(roots) > 1:
        return host._replace(cwd=host.home)
    return host._replace(project=roots[0]) if roots else host


def open_store(host: Host, *, global_only: bool = False, check: Check = has_signature) -> Store:
    """Open the store with an agent's rights. Outside a project, only `global_only` may."""
    project = find_project(host)
    if host.project is None and not global_only and is_no_project(host, project):
        raise Invalid(
            "the server was started outside any one project, so it cannot tell which is meant",
            "Call again with project_path, the absolute path of the project's folder. "
            'For what holds in every project, use scope "global" (or an id as global:ID).',
            code="no_project",
        )
    return Store(host, by_agent=True, symbols=symbol_hash, project=project, check=check)
