"""What capture costs: memory on a huge transcript, CPU in a hook, and `check` as a store grows.

    python -m benchmarks.capture [--megabytes 200]

POSIX only. Exits with 1 if a target is missed.
"""

import argparse
import json
import sqlite3
import statistics
import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import count, cycle
from pathlib import Path

from agentmem.adapters.transcripts.records import LONGEST_RECORD
from benchmarks.measure import cost, fill_store, report, throwaway_home
from tests.support.fake_api import FakeModel
from tests.support.home import AGENTMEM, FIXTURES
from tests.support.sessions import CHAT, Session, wait_for_capture

MEMORY_TARGET_MB = 150
HOOK_TARGET = 7
# For ten times the memories. Quadratic growth would give 100.
GROWTH_TARGET = 20
REPLY = {"memories": [{"title": "Billing backs off", "content": "Retries wait for a minute."}]}


def recorded(agent: str) -> Iterator[bytes]:
    """Repeat the recorded session, with new ids and longer messages."""
    sample = (FIXTURES / "transcripts" / agent / "transcript.jsonl").read_bytes()
    for answer in (b"Fixed: x must be 2.", b"x is now 2."):
        sample = sample.replace(answer, CHAT.encode())
    return (
        sample.replace(b'"id":"', b'"id":"%d' % n) if agent == "gemini" else sample for n in count()
    )


def only_talk() -> Iterator[bytes]:
    line = {"type": "user", "message": {"content": CHAT * 20}}
    return (json.dumps(line).encode() + b"\n" for _ in count())


def one_line() -> Iterator[bytes]:
    yield next(recorded("claude")) + b'{"type":"user","image":"'
    yield from (b"A" * 65536 for _ in count())


def densest_lines() -> Iterator[bytes]:
    """Lines of tiny values, which take far more memory once parsed."""
    yield next(recorded("claude"))
    for values in cycle((99_000, 99_000, LONGEST_RECORD // 3 - 9)):
        yield b'{"a":[' + b"{}," * values + b"{}]}\n"


def write_lines(path: Path, chunks: Iterator[bytes], size: int) -> None:
    with open(path, "wb") as file:
        while file.tell() < size:
            file.write(next(chunks))


def write_database(path: Path, size: int) -> None:
    sample = (FIXTURES / "transcripts/opencode/transcript.json").read_text()
    messages = json.loads(sample.replace("x is now 2.", CHAT))["messages"]
    numbers = (f"{number:012}" for number in count())
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, data TEXT)")
        db.execute("CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data TEXT)")
        db.execute("CREATE INDEX parts ON part (message_id, id)")
        while path.stat().st_size < size:
            for message in messages:
                key, info = next(numbers), json.dumps(message["info"])
                db.execute("INSERT INTO message VALUES (?, 's', ?)", (key, info))
                parts = [(next(numbers), key, json.dumps(part)) for part in message["parts"]]
                db.executemany("INSERT INTO part VALUES (?, ?, ?)", parts)
        db.commit()


def huge_transcripts(size: int) -> bool:
    shapes = {agent: recorded(agent) for agent in ("claude", "codex", "gemini")}
    shapes |= {"only talk": only_talk(), "one line": one_line(), "densest JSON": densest_lines()}
    peaks = []
    print(f"{'transcript':<14}{'peak MB':>8}{'CPU s':>8}{'CPU s, run again':>18}")
    for shape in ("opencode", *shapes):
        with throwaway_home() as home, FakeModel(home) as model:
            path = home.root / "transcript"
            if shape == "opencode":
                write_database(path, size)
            else:
                write_lines(path, shapes[shape], size)
            model.say(REPLY)
            command = (AGENTMEM, "capture", path, "--session", "s")
            first, second = cost(home, command), cost(home, command)
        assert "Billing backs off" in first.output and len(model.requests) == 1, first.output
        print(f"{shape:<14}{first.megabytes:>8.0f}{first.cpu:>8.1f}{second.cpu:>18.1f}", flush=True)
        peaks.append(first.megabytes)
    return max(peaks) < MEMORY_TARGET_MB


def hooks() -> bool:
    """Each turn-end follows a session-end, and so is debounced."""
    commands = {
        "bare": (sys.executable, "-I", "-c", "pass"),
        "session-end": (AGENTMEM, "hook", "claude", "session-end"),
        "turn-end": (AGENTMEM, "hook", "claude", "turn-end"),
    }
    times = {name: [] for name in commands}
    with throwaway_home() as home:
        payload = Session(home).person("hello").payload()
        for _ in range(21):
            for name, argv in commands.items():
                times[name].append(cost(home, argv, payload).cpu)
                wait_for_capture(home)
    cpu = {name: statistics.median(each) for name, each in times.items()}
    bare = cpu.pop("bare")
    met = [
        report(f"{name} hook, to `python -I -c pass`", f"{s * 1000:.0f} ms", s / bare, HOOK_TARGET)
        for name, s in cpu.items()
    ]
    return all(met)


def check_growth() -> bool:
    seconds = []
    for size in (1000, 10_000):
        with throwaway_home() as home:
            fill_store(home, size)
            seconds.append(cost(home, (AGENTMEM, "check")).cpu)
    few, many = seconds
    figure = f"{few:.0f} s to {many:.0f} s"
    return report("check, from 1,000 to 10,000 memories", figure, many / few, GROWTH_TARGET)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=200)
    size = parser.parse_args().megabytes * 1_000_000
    met = [huge_transcripts(size), hooks(), check_growth()]
    print("Every target is met." if all(met) else "A target is missed.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
