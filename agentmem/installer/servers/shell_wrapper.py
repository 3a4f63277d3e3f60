"""Pass a variable on under another name, for an agent that can only forward it under its own."""

import re
from collections.abc import Mapping

from agentmem.adapters.servers.definition import ServerDefinition
from agentmem.adapters.servers.values import VARIABLE_NAME, Template, Variable

SHELL = "/bin/sh"
# The command follows the script as arguments, so the shell never interprets it.
_EXEC = 'exec "$0" "$@"'
_ASSIGNMENT = rf'({VARIABLE_NAME})="\$\{{({VARIABLE_NAME})\}}" '


def wrapped(server: ServerDefinition, renamed: Mapping[str, str]) -> ServerDefinition:
    """Return the server started by a shell that sets each key of `renamed` from its variable."""
    script = "".join(f'{name}="${{{source}}}" ' for name, source in renamed.items()) + _EXEC
    env: dict[str, Template] = {k: v for k, v in server.env.items() if k not in renamed}
    env |= {source: (Variable(source),) for source in renamed.values()}
    return server._replace(command=((SHELL,), ("-c",), (script,), *server.command), env=env)


def unwrapped(server: ServerDefinition) -> ServerDefinition:
    """Return the server that `wrapped` was given, or `server` if it is not wrapped."""
    if len(server.command) < 4 or server.command[:2] != ((SHELL,), ("-c",)):
        return server
    script = "".join(map(str, server.command[2]))
    if not re.fullmatch(f"(?:{_ASSIGNMENT})+{re.escape(_EXEC)}", script):
        return server
    renamed = dict(re.findall(_ASSIGNMENT, script))
    if any(server.env.get(source) != (Variable(source),) for source in renamed.values()):
        return server
    env = {name: value for name, value in server.env.items() if name not in renamed.values()}
    env |= {name: (Variable(source),) for name, source in renamed.items()}
    return server._replace(command=server.command[3:], env=env)
