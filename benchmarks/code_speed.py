"""How fast is the code index on a large tree, against `rg` and against bare parsing?

    python -m benchmarks.code_speed REPOSITORY

It works on a throwaway clone, through a real server and the MCP client. The tasks are the
repository's recent commit subjects. Needs ripgrep, and Linux for the memory figure.
"""

import argparse
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from statistics import median

import anyio
import tree_sitter
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from agentmem.base.limits import MIB
from agentmem.codeindex.languages import LANGUAGES, language_of
from tests.support.home import AGENTMEM, Home

TASKS = 30
# For rg a rare literal is the quickest search, which makes it the hardest baseline.
NEEDLE = "refresh_expired_token"


@contextmanager
def timed(seconds: list[float]) -> Iterator[None]:
    started = time.perf_counter()
    yield
    seconds.append(time.perf_counter() - started)


def parse_all(sources: list[Path]) -> None:
    parsers = {}
    for language in LANGUAGES:
        module, function = language.grammar.split(":")
        grammar = tree_sitter.Language(getattr(import_module(module), function)())
        parsers[language] = tree_sitter.Parser(grammar)
    for path in sources:
        parsers[language_of(path.name)].parse(path.read_bytes())


@contextmanager
def watching_memory(peaks: list[int]) -> Iterator[None]:
    """Samples the resident bytes of all this process's descendants together."""

    def below(process: Path) -> int:
        total = 0
        with suppress(OSError):
            for children in process.glob("task/*/children"):
                for child in map(Path("/proc").joinpath, children.read_text().split()):
                    total += int((child / "statm").read_text().split()[1]) * 4096 + below(child)
        return total

    def sample() -> None:
        while not done.wait(0.25):
            peaks.append(below(Path("/proc/self")))

    done = threading.Event()
    threading.Thread(target=sample, daemon=True).start()
    yield
    done.set()


async def measure(home: Home, tree: Path, sources: list[Path], rg: str) -> bool:
    tasks = home.git("log", "--no-merges", f"-{TASKS}", "--format=%s", cwd=tree).split("\n")
    bare, first, search, unchanged, edited, memory_calls, peaks = ([] for _ in range(7))
    with timed(bare):
        parse_all(sources)

    server = StdioServerParameters(command=str(AGENTMEM), args=["mcp"], env=home.env, cwd=tree)
    async with stdio_client(server) as streams, ClientSession(*streams) as session:

        async def context(task: str, seconds: list[float]) -> str:
            with timed(seconds):
                text = ""
                while not text or "still being built" in text:
                    result = await session.call_tool("code_context", {"task": task})
                    text = result.content[0].text
            assert not result.is_error, text
            return text

        async def use_memory_meanwhile() -> None:
            while not first:
                with timed(memory_calls):
                    await session.call_tool("memory_list", {})
                await anyio.sleep(0.5)

        await session.initialize()
        with watching_memory(peaks):
            async with anyio.create_task_group() as group:
                group.start_soon(use_memory_meanwhile)
                await context(tasks[0], first)
        for task in tasks:
            with timed(search):
                assert home.spawn([rg, NEEDLE, "."], cwd=tree).returncode == 1
            await context(task, unchanged)
        for task, path in zip(tasks, sources[:: len(sources) // TASKS or 1], strict=False):
            path.write_bytes(path.read_bytes() + b"\n")
            await context(task, edited)

    print(f"{len(sources):,} source files. rg: {median(search) * 1000:.0f} ms.", end=" ")
    print(f"Bare parsing: {bare[0]:.1f} s.\n\n| Measure | Result | Target |\n|---|---|---|")
    rows = [
        ("code_context, nothing changed", median(unchanged) / median(search), 2, "× rg"),
        ("code_context after one edit", median(edited) / median(search), 4, "× rg"),
        ("First index", first[0] / bare[0], 4, "× bare parsing"),
        ("Peak memory, server and workers", max(peaks, default=0) / 1e9, 1, " GB"),
    ]
    for name, value, most, unit in rows:
        print(f"| {name} | {value:.2f}{unit} | {most}{unit}{', MISSED' * (value > most)} |")
    print(f"| memory_list during the first index | {median(memory_calls) * 1000:.0f} ms | |")
    return all(0 < value <= most for _, value, most, _ in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", type=Path)
    repository = parser.parse_args().repository.resolve()
    rg = shutil.which("rg") or parser.error("rg is not on PATH")
    with tempfile.TemporaryDirectory() as folder:
        home = Home(folder)
        tree = home.root / "tree"
        home.git("clone", "-q", "--shared", repository, tree, timeout=900)
        listed = home.spawn([rg, "--files"], cwd=tree).stdout.splitlines()
        paths = (tree / path for path in sorted(listed) if language_of(path))
        sources = [path for path in paths if path.stat().st_size <= MIB]
        return 0 if anyio.run(measure, home, tree, sources, rg) else 1


if __name__ == "__main__":
    sys.exit(main())
