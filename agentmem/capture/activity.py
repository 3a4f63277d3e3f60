"""What a session did: the commands that an edit fixed, and the work that is still open."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agentmem.adapters.transcripts.events import (
    CommandRun,
    FileEdit,
    Message,
    ModelInfo,
    SessionFolder,
    TranscriptEvent,
)
from agentmem.base.secrets import redact
from agentmem.base.text import one_line, printable

# For these a failure is an answer, such as "not found", and no fault that an edit could fix.
_LOOK_UP = re.compile(
    r"\s*(cat|cd|cmp|diff|echo|find|grep|head|ls|rg|sed|stat|tail|test|wc|which|\["
    r"|git (diff|grep|log))(\s|$)"
)
_QUOTED = re.compile(r"""(["']).*?\1""")
_TROUBLE = re.compile(r"(?i)error|\bfail|exception|fatal|panic|not found|cannot|denied")
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_ERROR_LINES = 8
# A request this short, such as "yes, go on", only makes sense after the one before it.
_TERSE = 25
_REQUEST_WORDS = 150
_MOST_FILES = 20
_MOST_COMMANDS = 20


class Fix(NamedTuple):
    command: str
    error: str
    paths: tuple[str, ...]


@dataclass
class SessionActivity:
    """Bounded, free of secrets and plain JSON, since it is kept between a session's captures."""

    folder: str = ""
    provider: str = ""
    model: str = ""
    request: str = ""
    follow_up: str = ""
    touched: list[str] = field(default_factory=list)
    # By command: its first error, and the files edited since.
    errors: dict[str, str] = field(default_factory=dict)
    edits_since: dict[str, list[str]] = field(default_factory=dict)

    def see(self, entry: TranscriptEvent) -> Fix | None:
        if isinstance(entry, CommandRun):
            return self._ran(entry)
        if isinstance(entry, FileEdit):
            self._edited(redact(entry.path[:1000]))
        elif isinstance(entry, Message) and entry.speaker == "person" and entry.text.strip():
            self._asked(entry.text)
        elif isinstance(entry, SessionFolder):
            self.folder = self.folder or entry.folder
        elif isinstance(entry, ModelInfo):
            self.provider, self.model = entry.provider or self.provider, entry.model or self.model
        return None

    def _asked(self, text: str) -> None:
        # Cut between words first, which splits no token and spares searching a pasted log.
        words = text.split(maxsplit=_REQUEST_WORDS)[:_REQUEST_WORDS]
        request = one_line(redact(_COLOURS.sub("", " ".join(words))), 600)
        if self.request and len(request) < _TERSE:
            self.follow_up = request
        else:
            self.request, self.follow_up = request, ""

    def _edited(self, path: str) -> None:
        for paths in (self.touched, *self.edits_since.values()):
            paths[:] = [*(other for other in paths if other != path), path][-_MOST_FILES:]

    def _ran(self, ran: CommandRun) -> Fix | None:
        command = one_line(redact(ran.command)).removesuffix(" 2>&1")
        if ran.passed:
            error, paths = self.errors.pop(command, ""), self.edits_since.pop(command, [])
            return Fix(command, error, tuple(paths)) if paths else None
        if command not in self.errors and not _only_looks(command):
            self.errors[command], self.edits_since[command] = _excerpt(ran.output), []
            drop_oldest(self.errors, _MOST_COMMANDS)
            drop_oldest(self.edits_since, _MOST_COMMANDS)
        return None


def drop_oldest(items: dict[str, Any], keep: int) -> None:
    while len(items) > keep:
        del items[next(iter(items))]


def _only_looks(command: str) -> bool:
    """Whether each step of a command is a look-up, or a pipe through one."""
    steps = filter(str.strip, re.split(r"&&|\|\||;", _QUOTED.sub("", command)))
    return all(any(map(_LOOK_UP.match, step.split("|"))) for step in steps)


def _excerpt(output: str) -> str:
    """The lines that speak of trouble, or failing those the last ones."""
    clean = redact(printable(_COLOURS.sub("", output).replace("\r", "\n")))
    lines = [line.rstrip()[:200] for line in clean.split("\n") if line.strip()]
    telling = [line for line in lines if _TROUBLE.search(line)]
    if len(lines) <= _ERROR_LINES or not telling:
        return "\n".join(lines[-_ERROR_LINES:])
    return "\n".join(list(dict.fromkeys(telling))[:_ERROR_LINES])
