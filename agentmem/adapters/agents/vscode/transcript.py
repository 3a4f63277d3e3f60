"""Find the transcripts of VS Code's Local engine. They have Copilot CLI's format."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from agentmem.adapters.agents.copilot import editor_profiles
from agentmem.adapters.agents.copilot.transcript import Reader as CopilotReader
from agentmem.adapters.transcripts.reader import StoredSession
from agentmem.adapters.transcripts.records import first_record
from agentmem.base.host import Host
from agentmem.base.jsondata import text

_TRANSCRIPTS = "workspaceStorage/*/GitHub.copilot-chat/transcripts/*.jsonl"


class Reader(CopilotReader):
    @staticmethod
    def stored_sessions(host: Host, root: Path) -> Iterator[StoredSession]:
        for user in editor_profiles(host):
            for path in user.glob(_TRANSCRIPTS):
                workspace = text(first_record(path.parents[2] / "workspace.json"), "folder")
                if workspace.startswith("file:///"):
                    folder = url2pathname(urlsplit(workspace).path.replace("%3A", ":"))
                    yield StoredSession(path, path.stem, folder)
                elif not workspace:  # a remote window's paths are another machine's
                    yield StoredSession(path, path.stem)
