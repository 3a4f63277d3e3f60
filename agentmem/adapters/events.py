"""The agent-neutral types of hooks: an Event comes in, and a Reply goes out."""

from typing import Literal, NamedTuple, get_args

# The kinds of hook event, as they are named on our command line.
Moment = Literal[
    "session-start", "subagent-start", "prompt", "pre-tool", "post-tool", "turn-end", "session-end"
]
MOMENTS: tuple[Moment, ...] = get_args(Moment)

# Set for the model runs that agentmem starts. Our hooks do nothing under it.
INSIDE_AGENTMEM = "AGENTMEM_NO_HOOKS"


class Event(NamedTuple):
    """One hook call, parsed from any agent's payload."""

    moment: Moment
    session: str = ""
    # The session's folder, which decides the project. Empty when the agent has none open.
    folder: str = ""
    # Where relative paths and the shell command start, when that is not `folder`.
    workdir: str = ""
    # Set inside a subagent, whose context window is its own.
    subagent: str = ""
    # Why the session starts, in the agent's words (startup, resume, compact, clear).
    source: str = ""
    # What the user typed, without any text that hooks injected.
    prompt: str = ""
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    # A shell tool's command line. The hooks work out what it reads and writes.
    command: str = ""
    transcript: str = ""
    # The agent's final message of the turn.
    answer: str = ""
    # False when the agent would drop context sent now. It then waits for the next event.
    takes_context: bool = True
    # True when session-start may never have fired, so this event must do its work too.
    covers_start: bool = False
    # True when the agent can ask the user for confirmation without hanging.
    can_ask: bool = False


class Reply(NamedTuple):
    """What a hook answers, before it is put in an agent's format."""

    kind: Literal["nothing", "context", "deny", "ask"]
    # For the model: the context, or the reason to deny or ask.
    text: str = ""
    # For the user, where the agent can show it.
    notice: str = ""


NOTHING = Reply("nothing")
