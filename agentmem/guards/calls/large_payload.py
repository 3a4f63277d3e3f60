"""Answer for a tool call whose payload is too large or too deeply nested to be read."""

import json
import re
from contextlib import suppress
from pathlib import Path

from agentmem.adapters import registry
from agentmem.adapters.events import HANDLED_AS, NOTHING, Event, Reply
from agentmem.base.errors import AgentmemError, TooLarge
from agentmem.base.host import Host
from agentmem.base.limits import KIB
from agentmem.guards.effects import absolute
from agentmem.guards.lookup import GuardLookup
from agentmem.store.store import Store

_BEFORE_A_CALL = ("pre-tool", *(key for key, value in HANDLED_AS.items() if value == "pre-tool"))
# Agents send the session's fields before the tool's arguments.
_HEAD = 16 * KIB
_TEXT_FIELD = rb'"\w{1,40}"\s{0,9}:\s{0,9}"(?:[^"\\]|\\.){0,4096}"'


def answer_unread(host: Host, agent: str, event_name: str, start: bytes, error: TooLarge) -> str:
    """Return the reply to an unread payload that begins with `start`.

    It could hold any file or command, so the person is asked if any guard is in force.
    """
    payload = _leading_fields(start)
    sender = registry.sender(agent, payload, host)
    if sender is None:
        return ""
    reply = NOTHING
    is_object = start[:_HEAD].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    if event_name in _BEFORE_A_CALL and is_object:
        folder = sender.protocol.read_session(Event("pre-tool"), payload, host).folder
        if not folder or _has_guards(host, folder):
            why = f"{error.cause}, so the guards cannot be checked"
            reply = Reply("ask", f"agentmem: {why}. A smaller call can be.")
    return sender.protocol.format_reply(event_name, reply, payload)


def _leading_fields(start: bytes) -> dict[str, str]:
    fields: dict[str, str] = {}
    for field in re.findall(_TEXT_FIELD, start[:_HEAD]):
        with suppress(ValueError):
            fields = json.loads(b"{%b}" % field) | fields
    return fields


def _has_guards(host: Host, folder: str) -> bool:
    try:
        with Store(host._replace(cwd=Path(absolute(host, folder, str(host.cwd))))) as store:
            return any(guards for _, guards in GuardLookup(store).projects(store.project.root))
    except (OSError, AgentmemError):
        return True
