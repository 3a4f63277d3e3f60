"""A private log of answers, and of whether they helped. It holds no task and no code."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

from agentmem.base.errors import NotFound, did_you_mean
from agentmem.base.files import append_to_log, read_if_present
from agentmem.base.jsondata import parse_object
from agentmem.base.limits import MIB
from agentmem.base.text import count, one_line
from agentmem.codeindex.service import CodeAnswer
from agentmem.store.store import Store

_SIZES = ("tokens", "whole_file_tokens")


def record_answer(store: Store, answer_id: str, sizes: Mapping[str, int]) -> None:
    """Log an answer's id and its sizes in tokens."""
    with suppress(OSError):  # a full disk must not fail the answer
        _append(store, {"id": answer_id, **sizes})


def record_outcome(store: Store, answer_id: str, outcome: str) -> CodeAnswer:
    """Log whether an answer helped. A later outcome replaces an earlier one."""
    known = {entry["id"] for entry in _entries(store)}
    if answer_id not in known:
        raise NotFound(
            f"no code context of this project has the id {one_line(answer_id, 40)}",
            did_you_mean(answer_id, known) or "Each answer ends with its id.",
        )
    entry = {"id": answer_id, "outcome": outcome}
    _append(store, entry)
    return CodeAnswer(f"Recorded {answer_id} as {outcome}.", entry)


def stats(store: Store) -> CodeAnswer:
    """Summarise the log: how many answers helped, and their median size."""
    entries = _entries(store)
    answers = [e for e in entries if all(isinstance(e.get(size), int) for size in _SIZES)]
    rated = {entry["id"]: entry["outcome"] for entry in entries if "outcome" in entry}
    helped = sum(outcome == "ok" for outcome in rated.values())
    tokens, whole = (
        round(median(a[size] for a in answers)) if answers else None for size in _SIZES
    )
    data = {
        "answers": len(answers),
        "ok": helped,
        "miss": len(rated) - helped,
        "success_rate": helped / len(rated) if rated else None,
        "median_tokens": tokens,
        "median_whole_file_tokens": whole,
    }
    if not answers:
        return CodeAnswer("No code context has been asked for in this project yet.", data)
    success = f"{helped / len(rated):.0%} ({helped} of {len(rated)} rated)" if rated else ""
    lines = [
        count(len(answers), "answer"),
        f"Helped: {success or 'none rated yet; see `agentmem code outcome --help`'}",
        f"Median tokens: {tokens:,} returned, against {whole:,} for the same files read whole",
    ]
    return CodeAnswer("\n".join(lines), data)


def _log_path(store: Store) -> Path:
    return store.host.state_dir / "code" / f"{store.project.id}.jsonl"


def _append(store: Store, entry: Mapping[str, object]) -> None:
    append_to_log(_log_path(store), json.dumps(entry), keep_bytes=MIB)


def _entries(store: Store) -> list[dict[str, Any]]:
    """Return the log's entries, without any line that a crash cut short."""
    entries = map(parse_object, (read_if_present(_log_path(store)) or b"").splitlines())
    return [entry for entry in entries if entry and isinstance(entry.get("id"), str)]
