"""Start or contact the person's servers as their agents would, and ask each for its tools."""

import json
import logging
from collections.abc import AsyncIterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from tempfile import TemporaryFile
from typing import Any, NamedTuple, TextIO, cast

import anyio
import httpx2
from mcp import ClientSession, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation, PaginatedRequestParams

from agentmem import __version__
from agentmem.adapters.servers.definition import ServerTransport
from agentmem.adapters.servers.values import Placeholder, Template, Variable, expanded
from agentmem.base.limits import KIB
from agentmem.base.text import count, one_line
from agentmem.codeindex.parse.source import tokens_in
from agentmem.doctor.checks.servers import finding
from agentmem.doctor.findings import Finding
from agentmem.doctor.probes.mcp_client import LIMIT_SECONDS, innermost
from agentmem.installer.servers.inventory import ConfiguredServer, Inventory
from agentmem.installer.servers.masking import scrubbed, summary
from agentmem.installer.servers.secrets import is_secret_name

_AT_ONCE = 4
_MOST_TOOLS = 5000
_MOST_NAMED = 30
_LONGEST_WAIT = 300

# The SDK's session logs what a server sends, which may quote a secret.
logging.getLogger("client").addHandler(logging.NullHandler())


class _Launch(NamedTuple):
    """A server with its references expanded. It is never printed or stored."""

    transport: ServerTransport
    command: tuple[str, ...]
    url: str
    env: tuple[tuple[str, str], ...]
    headers: tuple[tuple[str, str], ...]
    cwd: str
    seconds: float


class _Answer(NamedTuple):
    tools: Mapping[str, int] = {}  # each with the tokens of its name, description and schema
    problem: str = ""  # not yet scrubbed
    needs_login: bool = False


def run_servers(inventory: Inventory, servers: Sequence[ConfiguredServer]) -> list[Finding]:
    """Return one finding for each server. Copies that would start alike start once."""
    launches = [_launch(inventory, server) for server in servers]
    distinct = list(dict.fromkeys(filter(None, launches)))
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        answers = dict(zip(distinct, pool.map(_ask, distinct), strict=True))
    return [
        _report(inventory, server, answers[launch])
        if launch
        else finding(server, "run", "warn", "not started: only its agent can fill in its values")
        for server, launch in zip(servers, launches, strict=True)
    ]


def _launch(inventory: Inventory, server: ConfiguredServer) -> _Launch | None:
    definition, dialect = server.definition, server.table.dialect
    environment, root = inventory.host.env, inventory.targets["user"].root
    parts = (part for _, value in definition.values() for part in value)
    needs_agent = any(
        isinstance(part, Placeholder) and expanded((part,), environment, root) is None
        for part in parts
    )
    if needs_agent or any(server.entry.get(key) for key in dialect.essential_keys):
        return None

    def text(value: Template) -> str:
        pieces = []
        for part in value:
            piece = expanded((part,), environment, root)
            if piece is None and isinstance(part, Variable) and dialect.keeps_unset:
                piece = environment.get(part.name, dialect.syntax.format((part,)))
            pieces.append(piece or "")
        return "".join(pieces)

    inherited = {
        name: value
        for name, value in environment.items()
        if dialect.inherits == "all"
        or name.upper() in DEFAULT_INHERITED_ENV_VARS
        or (dialect.inherits == "public" and not is_secret_name(name))
    }
    own = {
        name: text(value)
        for name, value in definition.env.items()
        if not (dialect.drops(name) or (dialect.forward_key and value and not text(value)))
    }
    return _Launch(
        definition.transport,
        tuple(map(text, definition.command)),
        text(definition.url),
        tuple(sorted({**inherited, **own}.items())) if definition.command else (),
        tuple((name, text(value).strip()) for name, value in definition.headers.items()),
        str(root / text(definition.cwd)),
        min(definition.timeouts.get("startup_timeout", LIMIT_SECONDS), _LONGEST_WAIT),
    )


def _report(inventory: Inventory, server: ConfiguredServer, answer: _Answer) -> Finding:
    def safe(text: str) -> str:
        return scrubbed(text, server.definition, inventory.secrets, inventory.host.env)

    if answer.needs_login and not server.definition.headers:
        fix = f"Sign in from {server.table.agent.title}, which keeps the login."
        return finding(server, "run", "warn", "it answers, and asks for a login", fix)
    if answer.problem:
        lines = safe(answer.problem).strip().splitlines() or [""]
        cause = next((line for line in reversed(lines) if "error" in line.lower()), lines[-1])
        fix = f"Try it by hand: {summary(server.definition, inventory.secrets)}"
        return finding(server, "run", "fail", f"it failed: {one_line(cause, 200)}", fix)
    offered = [name for name in answer.tools if server.definition.access.offers(name)]
    tokens = sum(answer.tools[name] for name in offered)
    detail = f"{count(len(offered), 'tool')}, about {count(tokens, 'token')}"
    if filtered := len(answer.tools) - len(offered):
        detail += f" ({filtered} more filtered out)"
    names = safe(", ".join(name[:200] for name in offered[:_MOST_NAMED]))
    names += ", …" * (len(offered) > _MOST_NAMED)
    return finding(server, "run", "ok", one_line(f"{detail}: {names}" if names else detail))


def _ask(launch: _Launch) -> _Answer:
    statuses: list[int] = []
    with TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            return _Answer(anyio.run(_list_tools, launch, cast(TextIO, log), statuses))
        except Exception as error:
            cause = innermost(error)
        log.seek(0)
        printed = log.read(64 * KIB).strip()
    if isinstance(cause, TimeoutError):
        return _Answer(problem=f"no answer in {launch.seconds:g} s")
    if refused := next((status for status in statuses if status >= 400), None):
        return _Answer(problem=f"HTTP {refused}", needs_login=refused == 401)
    return _Answer(problem=printed or str(cause) or type(cause).__name__)


async def _list_tools(launch: _Launch, log: TextIO, statuses: list[int]) -> dict[str, int]:
    client = Implementation(name="agentmem-check", version=__version__)
    tools: list[Any] = []
    with anyio.fail_after(launch.seconds):
        async with (
            _connect(launch, log, statuses) as streams,
            ClientSession(streams[0], streams[1], client_info=client) as session,
        ):
            has_more, page = (await session.initialize()).capabilities.tools is not None, None
            while has_more and len(tools) < _MOST_TOOLS:
                listed = await session.list_tools(params=page)
                tools += listed.tools
                has_more = bool(listed.next_cursor)
                page = PaginatedRequestParams(cursor=listed.next_cursor)
    return {t.name: tokens_in(json.dumps([t.name, t.description, t.input_schema])) for t in tools}


@asynccontextmanager
async def _connect(launch: _Launch, log: TextIO, statuses: list[int]) -> AsyncIterator[Any]:
    async def note_status(response: httpx2.Response) -> None:
        if response.request.method == "POST" or launch.transport == "sse":
            statuses.append(response.status_code)

    def http_client(*_: Any, **__: Any) -> httpx2.AsyncClient:
        hooks = {"response": [note_status]}
        return httpx2.AsyncClient(headers=launch.headers, timeout=None, event_hooks=hooks)

    if launch.transport == "stdio":
        program, *args = launch.command
        server = StdioServerParameters(
            command=program, args=args, env=dict(launch.env), cwd=launch.cwd
        )
        async with stdio_client(server, log) as streams:
            yield streams
    elif launch.transport == "sse":
        async with sse_client(launch.url, httpx_client_factory=http_client) as streams:
            yield streams
    else:
        async with (
            http_client() as client,
            streamable_http_client(launch.url, http_client=client) as streams,
        ):
            yield streams
