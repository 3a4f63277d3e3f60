"""Find a server's references that would not expand as meant. No message quotes a value."""

import re
from collections.abc import Iterator, Mapping

from agentmem.adapters.servers.definition import ServerDefinition, Slot
from agentmem.adapters.servers.dialect import Dialect
from agentmem.adapters.servers.values import BARE_REFERENCE, VARIABLE_NAME, Variable, literals

_ANY_REFERENCE = (
    rf"(?:\$?\{{env:|\$\{{)({VARIABLE_NAME})(?::-[^}}]{{0,400}})?\}}"
    r"|(?:^|^Bearer )\$([A-Z_]{3,})$|\$?\{(input|file):[^}]{1,400}\}"
)


def unexpanded(server: ServerDefinition) -> Iterator[tuple[Slot, str]]:
    """Yield each literal that looks like some agent's reference, with the name in it."""
    is_script = any(word in (("-c",), ("-lc",)) for word in server.command)  # a shell expands it
    for slot, value in server.values():
        for text in () if is_script and slot.field == "command" else literals(value):
            if ("$" in text or "{" in text) and (found := re.search(_ANY_REFERENCE, text)):
                yield slot, found[1] or found[2] or found[3]


def unset(server: ServerDefinition, environment: Mapping[str, str]) -> list[str]:
    """Return the variables that the server needs, and that are unset or empty."""
    needed = (variable.name for variable in server.variables() if variable.default is None)
    return [name for name in needed if not environment.get(name)]


def cut_variables(
    dialect: Dialect, server: ServerDefinition, environment: Mapping[str, str]
) -> list[str]:
    """Return the variables whose values hold a `$` that the agent would expand as well."""
    if not dialect.expands_twice:
        return []
    parts = (part for value in (*server.env.values(), *server.headers.values()) for part in value)
    names = dict.fromkeys(part.name for part in parts if isinstance(part, Variable))
    return [name for name in names if re.search(BARE_REFERENCE, environment.get(name, ""))]
