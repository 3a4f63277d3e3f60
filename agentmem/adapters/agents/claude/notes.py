"""Where Claude Code keeps its own memory of a project."""

import re
from contextlib import suppress
from pathlib import Path

from agentmem.adapters.agents.claude import home
from agentmem.base.errors import AgentmemError
from agentmem.base.files import read_limited
from agentmem.base.host import Host
from agentmem.base.jsondata import parse_json, text
from agentmem.base.limits import CONFIG_FILE
from agentmem.base.text import decode
from agentmem.project.identity import Project

_MAX_SLUG_LENGTH = 200


def folders(host: Host, project: Project) -> list[Path]:
    """Return the folder of the project's notes, unless it cannot be told from another's."""
    folder = home(host)
    # Read only the user's settings, since a repository's could name any folder.
    with suppress(OSError, AgentmemError, ValueError):
        settings = parse_json(decode(read_limited(folder / "settings.json", CONFIG_FILE)))
        if custom := text(settings, "autoMemoryDirectory"):
            return [host.resolve(custom)]
    root = project.checkout.main_root if project.checkout else project.root
    # JavaScript counts a character beyond U+FFFF as two.
    slug = re.sub("[^A-Za-z0-9]", lambda char: "--" if char[0] > "\uffff" else "-", str(root))
    if len(slug) <= _MAX_SLUG_LENGTH:
        return [folder / "projects" / slug / "memory"]
    matches = list(folder.glob(f"projects/{slug[:_MAX_SLUG_LENGTH]}*/memory"))
    return matches if len(matches) == 1 else []
