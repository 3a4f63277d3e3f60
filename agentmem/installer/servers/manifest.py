"""The TOML file of `servers export` and `servers apply`. A set-up's file extends it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args

from agentmem.adapters import registry
from agentmem.adapters.servers.definition import Access, ServerDefinition, Slot, TimeoutKind
from agentmem.adapters.servers.values import NEUTRAL, Placeholder, Template, TemplatePart, Variable
from agentmem.base.errors import Invalid, Refused, UsageError
from agentmem.base.files import read_limited
from agentmem.base.host import Host
from agentmem.base.jsondata import dicts_at
from agentmem.base.limits import CONFIG_FILE
from agentmem.base.text import decode
from agentmem.base.validation import schema_problem
from agentmem.installer.editors.document import ConfigDocument
from agentmem.installer.servers.inventory import PRECEDENCE, ConfiguredServer, ServerScope
from agentmem.installer.servers.jobs import WantedServer, source_losses
from agentmem.installer.servers.secret_variables import SecretVariables, hidden_secrets
from agentmem.installer.servers.secrets import HIDDEN, SecretFinder

HEADER = "# MCP servers, for `agentmem servers apply`. ${NAME} refers to an environment variable."
NAME_PATTERN = r"^[^\s\x00-\x1f\x7f-\x9f-][^\x00-\x1f\x7f-\x9f]{0,127}$(?!\n)"

_TEXT = {"type": "string"}
_WORD = {"type": "string", "minLength": 1}
_TEXTS = {"type": "array", "items": _TEXT}
_KEY = {"pattern": r"^[^\s=:]+$", "messages": {"pattern": "has a key that is not a usable name"}}
_PAIRS = {"type": "object", "propertyNames": _KEY, "additionalProperties": _TEXT}
# `not` refuses NaN, which passes any comparison.
_SECONDS = {
    "type": "number",
    "maximum": 10**9,
    "not": {"maximum": 0},
    "messages": {"not": "must be a number of seconds above 0"},
}
_SERVER_KEYS = {
    "name": {
        "type": "string",
        "pattern": NAME_PATTERN,
        "messages": {"pattern": "is not a usable name"},
    },
    "agents": {**_TEXTS, "minItems": 1},
    "command": _WORD,
    "args": _TEXTS,
    "env": _PAIRS,
    "cwd": _WORD,
    "url": _WORD,
    "transport": {"enum": ["http", "sse"]},
    "headers": _PAIRS,
    "enabled": {"type": "boolean"},
    "allowed_tools": _TEXTS,
    "denied_tools": _TEXTS,
    **dict.fromkeys(get_args(TimeoutKind), _SECONDS),
}
_SERVER = {
    "type": "object",
    "properties": _SERVER_KEYS,
    "additionalProperties": False,
    "required": ["name"],
    "oneOf": [{"required": ["command"]}, {"required": ["url"]}],
    "messages": {"oneOf": "must have either `command` or `url`"},
    "dependentRequired": {
        **{key: ["command"] for key in ("args", "env", "cwd")},
        **{key: ["url"] for key in ("transport", "headers")},
    },
}
_KEYS = {
    "version": {"const": 1},
    "scope": {"enum": list(PRECEDENCE)},
    "servers": {"type": "array", "items": _SERVER},
}
# `servers apply` passes over these.
_SET_UP_KEYS = dict.fromkeys(
    ("agents", "wiring", "settings", "skills", "instructions", "subagents", "commands", "denials"),
    True,
)
# Stands for the home folder in a set-up's files.
HOME = "{{agentmem.home}}"


class ServerManifest(NamedTuple):
    """What a file asks for. A server without `agents` is for all that are detected."""

    scope: ServerScope
    servers: list[WantedServer]


class ServerExport(NamedTuple):
    """The text of an exported file, the servers in it, and what it lacks."""

    text: str
    names: list[str]
    losses: list[str]

    def to_json(self) -> dict[str, Any]:
        return {"toml": self.text, "servers": self.names, "losses": self.losses}


def export(
    servers: Sequence[ConfiguredServer], scope: ServerScope, finder: SecretFinder
) -> ServerExport:
    """Describe the servers in TOML, with a variable in place of each literal secret."""
    tables, losses = server_tables(servers, finder)
    text = to_toml(HEADER, {"version": 1, "scope": scope, "servers": tables})
    return ServerExport(text, list(dict.fromkeys(table["name"] for table in tables)), losses)


def server_tables(
    servers: Sequence[ConfiguredServer], finder: SecretFinder
) -> tuple[list[dict[str, Any]], list[str]]:
    """Return a table for each version of each server, and what those lack."""
    tables: list[tuple[dict[str, Any], list[str]]] = []
    losses: list[str] = []
    variables = SecretVariables((server.definition for server in servers), finder.known)
    for server in sorted(servers, key=lambda each: each.name):
        try:
            lost = source_losses(server)
            table = _table(server.name, _with_variables(server, finder, variables, lost))
        except Refused as error:
            losses.append(f"{server.name} of {server.agent} is left out: {error.cause}")
            continue
        losses += [f"{server.name}: {loss}" for loss in lost]
        if agents := next((agents for same, agents in tables if same == table), None):
            agents.append(server.agent)
        else:
            tables.append((table, [server.agent]))
    listed = [{"name": table["name"], "agents": agents, **table} for table, agents in tables]
    return listed, list(dict.fromkeys(losses))


def to_toml(header: str, data: Mapping[str, Any]) -> str:
    """Format a file. A list of tables gets a heading for each, with its own tables inline."""
    import tomlkit  # slow to import  # noqa: PLC0415

    def with_headings(tables: list[dict[str, Any]]) -> Any:
        array = tomlkit.aot()
        for table in tables:
            item = tomlkit.table()
            for key, value in table.items():
                item[key] = tomlkit.inline_table() if isinstance(value, dict) else value
                if isinstance(value, dict):
                    item[key].update(value)
            array.append(item)
        return array

    arrays = {key: with_headings(dicts_at(value)) for key, value in data.items() if dicts_at(value)}
    return f"{header}\n" + tomlkit.dumps({**data, **arrays})


def read_manifest(host: Host, path: Path) -> ServerManifest:
    return servers_in(host.display(path), read_data(host, path))


def parse_manifest(name: str, text: str) -> ServerManifest:
    """Validate the text of a file that has servers, and nothing else."""
    return servers_in(name, _validated(name, text, {}))


def read_data(
    host: Host, path: Path, schemas: Mapping[str, object] = _SET_UP_KEYS
) -> dict[str, Any]:
    """Return a file's data, with this machine's home folder in it. `schemas` has its other keys."""
    data = _validated(host.display(path), decode(read_limited(path, CONFIG_FILE)), schemas)
    home = json.dumps(host.home.as_posix())[1:-1]
    return dict(json.loads(json.dumps(data, default=str).replace(HOME, home)))


def servers_in(name: str, data: Mapping[str, Any]) -> ServerManifest:
    servers = [_wanted(table) for table in data.get("servers", [])]
    earlier: dict[str, list[WantedServer]] = {}
    for server in servers:
        for other in earlier.setdefault(server.name, []):
            if not (server.agents and other.agents) or {*server.agents} & {*other.agents}:
                cause = f"{name} defines {server.name} twice for one agent"
                raise Invalid(cause, "Give each definition its own `agents`.")
        earlier[server.name].append(server)
    return ServerManifest(data.get("scope", "user"), servers)


def _validated(name: str, text: str, schemas: Mapping[str, object]) -> dict[str, Any]:
    """Parse a file's text. An error names the key that is wrong, never its value."""
    data = ConfigDocument(name, "toml", text).table()
    keys = {**_KEYS, **schemas}
    schema = {"properties": keys, "additionalProperties": False, "required": ["version"]}
    if problem := schema_problem(data, schema):
        page = "servers" if schemas in ({}, _SET_UP_KEYS) else "setup"
        raise Invalid(f"{name}: {problem}", f"Correct it, then try again. See docs/{page}.md.")
    return data


def typed_server(table: Mapping[str, Any]) -> WantedServer:
    """Return the server that a person typed, given as a table of the file."""
    if problem := schema_problem(table, _SERVER):
        raise UsageError(problem)
    return _wanted(table)


def _definition_from(table: Mapping[str, Any]) -> ServerDefinition:
    """Return the server that a valid table describes."""
    words = [table["command"], *table.get("args", ())] if "command" in table else []
    allowed = frozenset(table["allowed_tools"]) if "allowed_tools" in table else None
    denied = frozenset(table.get("denied_tools", ()))
    return ServerDefinition(
        transport="stdio" if words else table.get("transport", "http"),
        command=tuple(map(NEUTRAL.parse, words)),
        url=NEUTRAL.parse(table.get("url", "")),
        env={key: NEUTRAL.parse(text) for key, text in table.get("env", {}).items()},
        headers={key: NEUTRAL.parse(text) for key, text in table.get("headers", {}).items()},
        cwd=NEUTRAL.parse(table.get("cwd", "")),
        access=Access(table.get("enabled", True), allowed).within(Access(denied=denied)),
        timeouts={kind: table[kind] for kind in get_args(TimeoutKind) if kind in table},
    )


def table_from(server: ServerDefinition) -> dict[str, Any]:
    """Return the table that describes a server: the inverse of reading one."""
    words = [NEUTRAL.format(word) for word in server.command]
    table: dict[str, Any] = {
        "command": words[0] if words else "",
        "args": words[1:],
        "env": {key: NEUTRAL.format(value) for key, value in server.env.items()},
        "cwd": NEUTRAL.format(server.cwd),
        "url": NEUTRAL.format(server.url),
        "transport": "sse" if server.transport == "sse" else "",
        "headers": {key: NEUTRAL.format(value) for key, value in server.headers.items()},
        "denied_tools": sorted(server.access.denied),
        **{str(kind): int(s) if s == int(s) else s for kind, s in server.timeouts.items()},
    }
    table = {key: value for key, value in table.items() if value}
    if server.access.allowed is not None:
        table["allowed_tools"] = sorted(server.access.allowed)
    return table if server.access.enabled else {**table, "enabled": False}


def _wanted(table: Mapping[str, Any]) -> WantedServer:
    agents = [agent.name for agent in registry.named(table.get("agents", ()))]
    return WantedServer(table["name"], _definition_from(table), agents)


def _table(name: str, server: ServerDefinition) -> dict[str, Any]:
    for slot, value in server.values():
        if NEUTRAL.parse(NEUTRAL.format(value)) != value:
            texts = (part.text for part in value if isinstance(part, Placeholder))
            raise Refused(f"the file cannot hold {next(texts, 'the `$`')} in {slot}")
    table = {"name": name, **table_from(server)}
    if problem := schema_problem(table, _SERVER):
        raise Refused(problem)
    return table


def _with_variables(
    server: ConfiguredServer, finder: SecretFinder, variables: SecretVariables, losses: list[str]
) -> ServerDefinition:
    """Return the definition with a variable for each secret, and add each to `losses`."""
    written = dict(server.definition.values())

    def replace(slot: Slot, value: Template) -> Template:
        parts: list[TemplatePart] = list(value)
        hidden = [at for at, part in enumerate(parts) if part == HIDDEN]
        for number, secret in enumerate(hidden_secrets(written[slot], value) if hidden else ()):
            suggested = finder.variable_for(server.name, server.definition, slot)
            suggested += f"_{number + 1}" if number else ""
            name = variables.name(secret, suggested, server.name)
            parts[hidden[number]] = Variable(name)
            losses.append(f"the secret in {slot} is written as ${{{name}}}. Set that variable")
        for at, part in enumerate(parts):
            if isinstance(part, Variable) and part.default == HIDDEN.text:
                parts[at] = Variable(part.name)
                losses.append(f"the default of {part.name} is a secret, and is left out")
        return tuple(parts)

    return finder.without_secrets(server.definition).map(replace)
