"""The work that a hook may spend on one command line, and what is left unchecked past that.

An agent lets a call run if its hook is slow, so the work must be bounded. Code that reaches a
limit records what it skipped. If a guard could match that (`calls/unchecked.py`), the person is
asked.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, TypeVar

from agentmem.base.limits import EXPANSION, SHELL_GLOBS, SHELL_TOKENS, Limit

T = TypeVar("T")


class Unchecked(NamedTuple):
    """A part of a tool call that lies past a limit."""

    limit: Limit
    # For `read` and `write`, `what` is an absolute glob. For `script` it is shell code, and for
    # `text`, text that may be added to a file.
    kind: Literal["read", "write", "script", "text"]
    what: str
    # Where a script or a text's program runs.
    folder: str = ""


class ShellBudget:
    """The work that may still be spent on a command line and the scripts in it."""

    def __init__(self, unchecked: list[Unchecked], paths: int = EXPANSION.most) -> None:
        self.tokens = SHELL_TOKENS.most
        self.globs = SHELL_GLOBS.most
        # How deep the reader is in subshells and scripts.
        self.depth = 0
        self._paths = paths
        self._unchecked = unchecked

    def leave(self, rest: Unchecked) -> None:
        """Note something that will not be checked."""
        self._unchecked.append(rest)

    def expand(self, found: Iterable[T], rest: Unchecked) -> Iterator[T]:
        """Yield the paths of a glob or a folder. If the budget runs out, note `rest` and stop."""
        for item in found:
            if self._paths <= 0:
                self.leave(rest)
                return
            self._paths -= 1
            yield item
