"""Parse a shell command line into simple commands, without running any of it.

shlex cannot tell a quoted `>` from a redirection, and reads a here-document as commands.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple, Protocol

# The placeholder for a value that is known only at run time. No path can contain it.
UNKNOWN = "\0"

# Far more than any real command has. A here-document or a quoted text counts as one.
_MAX_TOKENS = 100_000
_MAX_DEPTH = 20
_SPACE = re.compile(r"(?:[ \t\r]+|\\\n|#[^\n]*)*")
_REDIRECT = re.compile(r"\d{0,2}(<<<|<<-?|>[>|&]?|<[&>]?)(?!\()|(&>>?)")
_PLAIN = re.compile(r"""[^ \t\r\n;&|()<>`'"$\\]+""")
_QUOTED = re.compile(r"""[^`"$\\]+""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w*)([^}\n]{0,200})\})")


class SimpleCommand(NamedTuple):
    """One program call: its words, the targets of its redirections, and its here-documents."""

    words: list[str]
    outputs: list[str]
    inputs: list[str]
    here_documents: list[str]


class CommandHandler(Protocol):
    """Receives each command as it is parsed, so that one can set a variable for the next."""

    @property
    def variables(self) -> Mapping[str, str]: ...

    def follow(self, command: SimpleCommand) -> str:
        """Handle one command, and return what it would print."""

    def enter_subshell(self) -> None: ...

    def leave_subshell(self) -> None: ...


class ShellParser:
    """Parses one command line, and passes each simple command to a CommandHandler."""

    def __init__(self, line: str, follower: CommandHandler, *, backslash_escapes: bool) -> None:
        self._line = line
        self._handler = follower
        self._escapes = backslash_escapes
        self._position = 0
        self._tokens = 0
        self._depth = 0
        self._here_documents_end = 0

    def read(self, closer: str = "") -> str:
        """Parse the commands up to `closer`, and return what the last one would print."""
        command, printed = SimpleCommand([], [], [], []), UNKNOWN
        while True:
            self._consume(_SPACE)
            char = self._peek()
            if redirect := char and self._consume(_REDIRECT):
                self._redirect(command, redirect[1] or redirect[2])
            elif char and char not in f"\n;&|(){closer}":
                command.words.append(self._word(closer))
            else:
                printed = self._handler.follow(command) if any(command) else printed
                command, self._position = SimpleCommand([], [], [], []), self._position + 1
                if char in ("", closer):
                    return printed
                self._between_commands(char)

    def _between_commands(self, char: str) -> None:
        if char == "\n":
            self._position = max(self._position, self._here_documents_end)
        elif char == "(":
            self._subshell(")")

    def _subshell(self, closer: str) -> str:
        if closer == ")" and self._line.startswith(
            "(", self._position
        ):  # arithmetic, where << shifts
            end = self._line.find("))", self._position, self._position + 200)
            if end > 0:
                self._position = end + 2
                return UNKNOWN
        if self._depth >= _MAX_DEPTH:
            return UNKNOWN
        self._depth += 1
        self._handler.enter_subshell()
        printed = self.read(closer)
        self._handler.leave_subshell()
        self._depth -= 1
        return printed

    def _redirect(self, command: SimpleCommand, operator: str) -> None:
        self._consume(_SPACE)
        target = self._word("")
        if operator in ("<<", "<<-"):
            command.here_documents.append(self._here_document(target))
        elif operator == "<":
            command.inputs.append(target)
        elif ">" in operator and not (operator == ">&" and (target.isdigit() or target == "-")):
            command.outputs.append(target)

    def _here_document(self, delimiter: str) -> str:
        """The body that starts on the next line, or after the last body on it."""
        line, start = self._line, self._here_documents_end
        if start <= self._position:
            start = line.find("\n", self._position) + 1 or len(line)
        last = re.compile(rf"^\t*(?!\t){re.escape(delimiter[:200])}\r?$", re.MULTILINE)
        found = last.search(line, start)
        self._here_documents_end = found.end() if found else len(line)
        return line[start : found.start() if found else None]

    def _word(self, closer: str) -> str:
        parts, quoted = [], False
        while char := self._peek():
            if text := self._consume(_QUOTED if quoted else _PLAIN):
                parts.append(text[0])
            elif char == '"':
                quoted, self._position = not quoted, self._position + 1
            elif char != closer and (part := self._special(char, quoted)) is not None:
                parts.append(part)
            else:
                break
        return "".join(parts)

    def _special(self, char: str, quoted: bool) -> str | None:
        """The value of what starts at a quote, a `$` or a backslash. None where the word ends."""
        if variable := self._consume(_VARIABLE):
            value = self._handler.variables.get(variable[1] or variable[2], UNKNOWN)
            return UNKNOWN if variable[3] else value
        after = self._line[self._position + 1 : self._position + 2]
        if char == "`" or (char in "$<>" and after == "("):
            self._position += 1 if char == "`" else 2
            return self._subshell("`" if char == "`" else ")")
        if char == "'":
            start, end = self._position + 1, self._line.find("'", self._position + 1)
            self._position = end + 1 or len(self._line)
            return self._line[start : self._position].removesuffix("'")
        if char == "\\" and self._escapes and (not quoted or after in '$`"\\\n'):
            self._position += 2
            return after.strip("\n")
        if char in "$\\":
            self._position += 1
            return char
        return None

    def _peek(self) -> str:
        """Return the next character, or "" at the end of the line or past the token limit."""
        self._tokens += 1
        return self._line[self._position : self._position + 1] if self._tokens < _MAX_TOKENS else ""

    def _consume(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._line, self._position):
            self._position = found.end()
        return found
