"""Start or contact an MCP server and ask it one thing, through the SDK's client."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from tempfile import TemporaryFile
from typing import Any, NamedTuple, TextIO, TypeVar, cast

import anyio
import httpx2
from mcp import ClientSession, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import Implementation, PaginatedRequestParams, TextContent, Tool

from agentmem import __version__
from agentmem.adapters.servers.definition import ServerTransport
from agentmem.base.limits import KIB, MIB

T = TypeVar("T")

LIMIT_SECONDS = 30
_MOST_TOOLS = 5000

# The SDK logs a traceback for what we report in a sentence, and messages that may quote a secret.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("client").addHandler(logging.NullHandler())


class ServerLaunch(NamedTuple):
    """A server with its references expanded. It is never printed or stored."""

    transport: ServerTransport
    command: tuple[str, ...]
    env: tuple[tuple[str, str], ...]
    cwd: str
    seconds: float
    url: str = ""
    headers: tuple[tuple[str, str], ...] = ()


class NoAnswer(NamedTuple):
    """Why a server did not answer. The cause is all that it printed, which may hold a secret."""

    cause: str
    needs_login: bool = False


def list_tools(launch: ServerLaunch) -> list[Tool] | NoAnswer:
    return _ask(launch, _all_tools)


def search(launch: ServerLaunch, query: str) -> str | NoAnswer:
    """Return what our own server answers to a search."""

    async def request(session: ClientSession) -> str:
        await _all_tools(session)
        result = await session.call_tool("memory_search", {"query": query})
        return "\n".join(part.text for part in result.content if isinstance(part, TextContent))

    return _ask(launch, request)


async def _all_tools(session: ClientSession) -> list[Tool]:
    """Shake hands, and read each page of the tools."""
    tools: list[Tool] = []
    has_more, page = (await session.initialize()).capabilities.tools is not None, None
    while has_more and len(tools) < _MOST_TOOLS:
        listed = await session.list_tools(params=page)
        tools += listed.tools
        has_more = bool(listed.next_cursor)
        page = PaginatedRequestParams(cursor=listed.next_cursor)
    return tools


def _ask(launch: ServerLaunch, request: Callable[[ClientSession], Awaitable[T]]) -> T | NoAnswer:
    statuses: list[int] = []

    async def run(log: TextIO) -> T:
        client = Implementation(name="agentmem-doctor", version=__version__)
        with anyio.fail_after(launch.seconds):
            async with (
                _connect(launch, log, statuses) as streams,
                ClientSession(streams[0], streams[1], client_info=client) as session,
            ):
                return await request(session)

    with TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            return anyio.run(run, cast(TextIO, log))
        except Exception as error:
            cause = _innermost(error)
        log.seek(0)
        printed = log.read(MIB)[-64 * KIB :].strip()
    if isinstance(cause, TimeoutError):
        return NoAnswer(f"no answer in {launch.seconds:g} s")
    if refused := next((status for status in statuses if status >= 400), None):
        return NoAnswer(f"HTTP {refused}", needs_login=refused == 401)
    return NoAnswer(printed or str(cause) or type(cause).__name__)


@asynccontextmanager
async def _connect(launch: ServerLaunch, log: TextIO, statuses: list[int]) -> AsyncIterator[Any]:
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


def _innermost(error: BaseException) -> BaseException:
    """Return the first real error inside the SDK's nested task groups."""
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
