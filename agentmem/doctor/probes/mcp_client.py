"""Start a server and run one search, through the MCP SDK's client."""

import logging
from tempfile import TemporaryFile
from typing import TextIO, cast

import anyio
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import Implementation, TextContent

from agentmem import __version__
from agentmem.base.limits import MIB
from agentmem.base.text import one_line
from agentmem.doctor.probes.process import cause_in
from agentmem.doctor.probes.scratch import QUESTION, RECALLED_MARK

LIMIT_SECONDS = 30

# The SDK logs a traceback for what we report in a sentence.
logging.getLogger("mcp").addHandler(logging.NullHandler())


def problem_with(argv: list[str], env: dict[str, str], cwd: str) -> str:
    """Why the server does not give back the marker. Empty if it does."""
    server = StdioServerParameters(command=argv[0], args=argv[1:], env=env, cwd=cwd)
    with TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            answer = anyio.run(_search, server, cast(TextIO, log))
        except Exception as error:
            cause = innermost(error)
            if isinstance(cause, TimeoutError):
                return f"gave no answer in {LIMIT_SECONDS} s"
            log.seek(0)
            return f"failed: {cause_in(log.read(MIB)) or one_line(str(cause), 200)}"
    return "" if RECALLED_MARK in answer else f"did not find the marker: {one_line(answer, 120)}"


async def _search(server: StdioServerParameters, log: TextIO) -> str:
    client = Implementation(name="agentmem-doctor", version=__version__)
    with anyio.fail_after(LIMIT_SECONDS):
        async with (
            stdio_client(server, log) as streams,
            ClientSession(*streams, client_info=client) as session,
        ):
            await session.initialize()
            await session.list_tools()
            result = await session.call_tool("memory_search", {"query": QUESTION})
    return "\n".join(part.text for part in result.content if isinstance(part, TextContent))


def innermost(error: BaseException) -> BaseException:
    """Return the first real error inside the SDK's nested task groups."""
    return innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
