"""How fast is the code index on a large tree, against `rg` and against bare parsing?

    python -m benchmarks.code_speed REPOSITORY

It works on a throwaway clone, through a real server and the MCP client. The tasks are the
repository's recent commit subjects. Needs ripgrep and Linux.
"""

import argparse
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from statistics import median

import tree_sitter

from agentmem.base.limits import MIB
from agentmem.codeindex.parse.languages import LANGUAGES, language_of
from benchmarks.measure import report, throwaway_home
from tests.support.home import Home
from tests.support.mcp_client import Server, connect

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
        while not done.wait(0.25 if peaks else 0):
            peaks.append(below(Path("/proc/self")))

    done = threading.Event()
    threading.Thread(target=sample, daemon=True).start()
    yield
    done.set()


def first_index(server: Server, task: str) -> tuple[float, float]:
    """Time the first index, and the median call of a memory tool while it runs."""
    whole, meanwhile = [], []
    with timed(whole):
        while True:
            answer = server.start("code_context", task=task)
            while not wait([answer], 0.5).done:
                with timed(meanwhile):
                    server.call("memory_list")
            if not answer.result().is_error:
                break
            assert "still being built" in answer.result().content[0].text
    return whole[0], median(meanwhile or [0])


def measure(home: Home, tree: Path, sources: list[Path], rg: str) -> bool:
    tasks = home.git("log", "--no-merges", f"-{TASKS}", "--format=%s", cwd=tree).split("\n")
    bare, searches, unchanged, edited, peaks = [], [], [], [], []
    with timed(bare):
        parse_all(sources)
    with connect(home, cwd=tree) as server:
        with watching_memory(peaks):
            first, meanwhile = first_index(server, tasks[0])
        with timed(bare):  # before and after, in case the machine's load has changed
            parse_all(sources)
        for task in tasks:
            with timed(searches):
                home.spawn([rg, NEEDLE, "."], cwd=tree)
            with timed(unchanged):
                server.call("code_context", task=task)
        for task, path in zip(tasks, sources[:: len(sources) // TASKS or 1], strict=False):
            path.write_bytes(path.read_bytes() + b"\n")
            with timed(searches):
                home.spawn([rg, NEEDLE, "."], cwd=tree)
            with timed(edited):
                server.call("code_context", task=task)

    search, gigabytes = median(searches), max(peaks) / 1e9
    print(f"{len(sources):,} source files; memory_list while indexing: {meanwhile * 1000:.0f} ms")

    def against(label: str, seconds: float, baseline: float, target: float) -> bool:
        return report(label, f"{seconds:.3f} s / {baseline:.3f} s", seconds / baseline, target)

    verdicts = [
        against("code_context, nothing changed / rg", median(unchanged), search, 2),
        against("code_context after one edit / rg", median(edited), search, 4),
        against("first index / bare parsing", first, median(bare), 4),
        report("memory of server and workers / 1 GB", f"{gigabytes * 1000:.0f} MB", gigabytes, 1),
    ]
    return all(verdicts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repository", type=Path)
    repository = parser.parse_args().repository.resolve()
    rg = shutil.which("rg") or parser.error("rg is not on PATH")
    with throwaway_home() as home:
        tree = home.root / "tree"
        home.git("clone", "-q", "--shared", repository, tree, timeout=900)
        listed = home.spawn([rg, "--files"], cwd=tree).stdout.splitlines()
        paths = (tree / path for path in sorted(listed) if language_of(path))
        sources = [path for path in paths if path.stat().st_size <= MIB]
        return 0 if measure(home, tree, sources, rg) else 1


if __name__ == "__main__":
    sys.exit(main())
