"""Read what Gemini CLI reports only as text: how a command ended, and a compaction."""

import mmap
import re

# The lines that follow a command's output.
_TRAILER = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")
# The answer that it records for the model after a summary. Inside a message, quotes are escaped.
_AFTER_SUMMARY = b'":"Got it. Thanks for the additional context!"'


def shell_result(result: str) -> tuple[int | None, str]:
    """Return a command's exit status and output. One that did not finish has no status."""
    result = result.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    if not result.startswith("Output: "):
        return None, result
    lines = result.removeprefix("Output: ").split("\n")
    trailer: dict[str, str] = {}
    while lines and lines[-1].startswith(_TRAILER):
        name, _, value = lines.pop().partition(": ")
        trailer.setdefault(name, value)
    status = trailer.get("Exit Code", "0")
    finished = "Signal" not in trailer and re.fullmatch(r"-?\d{1,10}", status)
    return int(status) if finished else None, "\n".join(lines)


def last_compaction(transcript: str) -> str | None:
    """Return where a transcript records its last compaction: "" if nowhere, None if unreadable."""
    try:
        with (
            open(transcript, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            offset = data.rfind(_AFTER_SUMMARY)
    except (OSError, ValueError):
        return None
    return str(offset) if offset >= 0 else ""
