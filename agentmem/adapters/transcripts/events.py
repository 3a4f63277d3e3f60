"""What a transcript can say, in words that belong to no agent."""

from typing import Literal, NamedTuple


class Message(NamedTuple):
    """What the person typed or the agent answered. Never tool output or injected context."""

    speaker: Literal["person", "agent"]
    text: str
    # A later entry with the same id replaces this one.
    id: str = ""


class Rewind(NamedTuple):
    """The message with this id was taken back, with all that followed it."""

    id: str


class CommandRun(NamedTuple):
    """A shell command that ran to its end."""

    command: str
    passed: bool
    output: str


class FileEdit(NamedTuple):
    # Absolute, or relative to the session's folder.
    path: str


class SessionFolder(NamedTuple):
    """The folder in which the session started."""

    folder: str


class ModelInfo(NamedTuple):
    """Who serves the session, for an agent that can talk to several providers."""

    provider: str = ""
    model: str = ""


TranscriptEvent = Message | Rewind | CommandRun | FileEdit | SessionFolder | ModelInfo
