"""The format of a set-up's folder: `agentmem.toml`, and the files beside it."""

import re
from typing import Any

from agentmem.adapters import registry
from agentmem.base import settings
from agentmem.base.host import Host
from agentmem.installer.pending_files import real_path
from agentmem.installer.servers.manifest import HOME
from agentmem.sharing.kinds.denial_rules import GUARD_KEYS
from agentmem.sharing.kinds.skill_files import is_text

MAIN_FILE = "agentmem.toml"
HEADER = "# A set-up for `agentmem setup apply`. ${NAME} refers to an environment variable."
INSTRUCTIONS_FILE = "instructions.md"

# The settings that a set-up may carry, since none makes data go anywhere.
_HARMLESS = (
    *(settings.RECALL_LIMIT, settings.NOTICES),
    *(settings.CODE_BUDGET, settings.CODE_FILE_BUDGET, settings.CODE_MAX_FILE_BYTES),
    # These lists are only ever added to.
    *(settings.CAPTURE_EXCLUDE, settings.SYNC_EXCLUDE, settings.CODE_EXCLUDE),
)

NAME_PATTERN = r"^(?!.*(^|:)[.:-])[^/\\\x00-\x1f\x7f-\x9f]{1,200}$(?!\n)"

_TEXTS = {"type": "array", "items": {"type": "string"}}
_AGENTS = {"type": "array", "items": {"enum": list(registry.NAMES)}}
_SWITCH = {"type": "boolean"}
_NAME = {
    "type": "string",
    "pattern": NAME_PATTERN,
    "messages": {"pattern": "is not a usable name"},
}


def _table(*required: str, **keys: object) -> dict[str, object]:
    return {
        "type": "object",
        "properties": keys,
        "required": list(required),
        "additionalProperties": False,
    }


def _items(*required: str, **keys: object) -> dict[str, object]:
    return {"type": "array", "items": _table(*required, agents=_AGENTS, **keys)}


_FORMAT = {"enum": list(registry.NAMES)}
# The keys besides those of a servers file.
SCHEMAS = {
    "agents": _AGENTS,
    "wiring": _table(mcp=_SWITCH, hooks=_SWITCH),
    "settings": {"type": "object"},
    "skills": _items("name", name=_NAME, manual=_SWITCH, off=_AGENTS),
    "instructions": {**_items(), "maxItems": 1},
    "subagents": _items("name", name=_NAME, format=_FORMAT),
    "commands": _items("name", name=_NAME, format=_FORMAT),
    "denials": _table(**dict.fromkeys(GUARD_KEYS.values(), _TEXTS)),
}


def harmless_part(setting: settings.Setting[Any], value: object) -> object:
    """Return as much of a setting's value as a set-up may carry, or None."""
    if setting in _HARMLESS:
        return value
    if setting is settings.SOURCES_ENABLED and isinstance(value, tuple):
        return tuple(name for name in value if name != settings.CLAUDE_MEMORY)
    if setting in (settings.CAPTURE_ENABLED, settings.CODE_NARROW) and value is False:
        return value
    return value if setting is settings.MODEL_BACKEND and value == "none" else None


def without_home(host: Host, data: bytes) -> bytes:
    """Put a placeholder for each path of the home folder in a text."""
    if host.home.parent == host.home or not is_text(data):
        return data
    homes = {
        str(each) for home in (host.home, real_path(host.home)) for each in (home, home.as_posix())
    }
    homes |= {home.replace("\\", "\\\\") for home in homes}  # as JSON and TOML write it
    either = b"|".join(re.escape(h.encode()) for h in sorted(homes, key=len, reverse=True))
    return re.sub(rb"(?<![\w.-])(?:%b)(?![\w-])" % either, HOME.encode(), data)


def with_home(host: Host, data: bytes) -> bytes:
    return data.replace(HOME.encode(), host.home.as_posix().encode())
