"""Find the project of an Antigravity session whose payloads name no workspace, as `agy -p`'s do."""

import json
import ntpath
from contextlib import suppress
from pathlib import Path

from agentmem.adapters.payloads import Payload
from agentmem.base.host import Host
from agentmem.base.jsondata import text


def unnamed_workspace(payload: Payload, host: Host, touched: list[str]) -> str:
    """Return a folder inside the project, or "" if nothing tells."""
    # A hook starts in the folder of its hooks.json, which tells only for a project's own file.
    of_hooks_file = str(host.cwd.parent) if host.cwd.name == ".agents" else ""
    return (
        text(payload, "cwd")
        or _recorded_folder(payload)
        or of_hooks_file
        or text(payload, "toolCall", "args", "Cwd")
        or next((ntpath.dirname(path) for path in touched if path), "")  # it splits at / too
    )


def _recorded_folder(payload: Payload) -> str:
    """Look the conversation up in the CLI's record of the last one in each folder."""
    artifacts = text(payload, "artifactDirectoryPath") or text(payload, "transcriptPath")
    data = next((path.parent for path in Path(artifacts).parents if path.name == "brain"), None)
    conversation = text(payload, "conversationId")
    with suppress(OSError, ValueError, RecursionError, AttributeError):
        if data and conversation:
            last = json.loads((data / "cache" / "last_conversations.json").read_bytes())
            folders = (str(folder) for folder, known in last.items() if known == conversation)
            return max(folders, key=len, default="")
    return ""
