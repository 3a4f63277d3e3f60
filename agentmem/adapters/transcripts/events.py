"""The agent-neutral events that a transcript is read into."""

from typing import Literal, NamedTuple


class Message(NamedTuple):
    """What the user typed or the agent answered. Never tool output or injected context."""

    speaker: Literal["person", "agent"]
    text: str
    # A later message with the same id replaces this one.
    id: str = ""


class Rewind(NamedTuple):
    """The message with this id was undone, with all that followed it."""

    id: str


class CommandRun(NamedTuple):
    """A shell command that ran to its end."""

    command: str
    passed: bool
    output: str


class FileEdit(NamedTuple):
    """A file that the agent changed."""

    # Absolute, or relative to the session's folder.
    path: str


class SessionFolder(NamedTuple):
    """The folder in which the session started."""

    folder: str


class ModelInfo(NamedTuple):
    """The provider and model that serve the session, for an agent that supports several."""

    provider: str = ""
    model: str = ""


TranscriptEvent = Message | Rewind | CommandRun | FileEdit | SessionFolder | ModelInfo
