"""Keep a tool call's snapshots from the hook before it to the hook after it, one file a call."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import cast

from agentmem.adapters.events import Event
from agentmem.base.files import make_private_dir
from agentmem.base.host import Host
from agentmem.base.jsondata import parse_object
from agentmem.base.text import short_hash
from agentmem.guards.changes.snapshot import PendingCall, Snapshot
from agentmem.state.paths import snapshots_dir


def save(host: Host, event: Event, call: PendingCall) -> None:
    """Keep `call`. If that fails, the guards still answer, and only the comparison is lost."""
    with suppress(OSError):
        make_private_dir(snapshots_dir(host))
        _call_path(host, event, event.call_id).write_text(json.dumps(call), "ascii")


def claim(host: Host, event: Event) -> PendingCall | None:
    """Return what was saved before this call. Of two copies of the hook, only one gets it."""
    # An agent may give the call's id only afterwards.
    for call_id in dict.fromkeys((event.call_id, "")):
        path = _call_path(host, event, call_id)
        if call := _load(path):
            with suppress(OSError):
                os.replace(path, _last_path(host, event))
                return call
    return None


def last_snapshots(host: Host, event: Event) -> list[Snapshot]:
    """Return the snapshots of the session's last finished call."""
    last = _load(_last_path(host, event))
    return last["snapshots"] if last else []


def has_running_call(host: Host, event: Event) -> bool:
    with suppress(OSError):
        prefix = f"{_session(event)}-"
        return any(name.startswith(prefix) for name in os.listdir(snapshots_dir(host)))
    return False


def _load(path: Path) -> PendingCall | None:
    with suppress(OSError):
        return cast(PendingCall | None, parse_object(path.read_bytes()))
    return None


def _call_path(host: Host, event: Event, call_id: str) -> Path:
    # An MCP tool is left unnamed, since an agent may spell its name in two ways.
    call = call_id or f"{event.subagent} {event.command}"
    return snapshots_dir(host) / f"{_session(event)}-{short_hash(call)}.v2.json"


def _last_path(host: Host, event: Event) -> Path:
    return snapshots_dir(host) / f"{_session(event)}.v2.json"


def _session(event: Event) -> str:
    return short_hash(event.session or event.folder)
