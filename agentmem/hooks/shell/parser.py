"""Reading a command line as simple commands, without running any of it.

shlex cannot tell a quoted `>` from a redirection, and reads a here-document as commands.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple, Protocol

# Stands in a word for a value that only running the line would tell. No path can hold it.
UNKNOWN = "\0"

# No command that an agent means has more. A here-document or a quoted text counts as one.
_MOST_PIECES = 100_000
_DEEPEST = 20
_SPACE = re.compile(r"(?:[ \t\r]+|\\\n|#[^\n]*)*")
_REDIRECT = re.compile(r"\d{0,2}(<<<|<<-?|>[>|&]?|<[&>]?)(?!\()|(&>>?)")
_PLAIN = re.compile(r"""[^ \t\r\n;&|()<>`'"$\\]+""")
_QUOTED = re.compile(r"""[^`"$\\]+""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w*)([^}\n]{0,200})\})")


class SimpleCommand(NamedTuple):
    words: list[str]
    outputs: list[str]
    inputs: list[str]
    here_documents: list[str]


class CommandHandler(Protocol):
    """Is handed each command in turn, so that one can set a variable for the next."""

    @property
    def variables(self) -> Mapping[str, str]: ...

    def follow(self, command: SimpleCommand) -> str:
        """Returns what the command would print."""

    def enter_subshell(self) -> None: ...

    def leave_subshell(self) -> None: ...


class ShellParser:
    def __init__(self, line: str, follower: CommandHandler, *, backslash_escapes: bool) -> None:
        self._line = line
        self._follower = follower
        self._escapes = backslash_escapes
        self._at = 0
        self._pieces = 0
        self._depth = 0
        self._documents_end = 0

    def read(self, closer: str = "") -> str:
        """Follow the commands up to `closer`. Returns what the last one would print."""
        command, printed = SimpleCommand([], [], [], []), UNKNOWN
        while True:
            self._take(_SPACE)
            char = self._next()
            if redirect := char and self._take(_REDIRECT):
                self._redirect(command, redirect[1] or redirect[2])
            elif char and char not in f"\n;&|(){closer}":
                command.words.append(self._word(closer))
            else:
                printed = self._follower.follow(command) if any(command) else printed
                command, self._at = SimpleCommand([], [], [], []), self._at + 1
                if char in ("", closer):
                    return printed
                self._between_commands(char)

    def _between_commands(self, char: str) -> None:
        if char == "\n":
            self._at = max(self._at, self._documents_end)
        elif char == "(":
            self._subshell(")")

    def _subshell(self, closer: str) -> str:
        if closer == ")" and self._line.startswith("(", self._at):  # arithmetic, where << shifts
            end = self._line.find("))", self._at, self._at + 200)
            if end > 0:
                self._at = end + 2
                return UNKNOWN
        if self._depth >= _DEEPEST:
            return UNKNOWN
        self._depth += 1
        self._follower.enter_subshell()
        printed = self.read(closer)
        self._follower.leave_subshell()
        self._depth -= 1
        return printed

    def _redirect(self, command: SimpleCommand, operator: str) -> None:
        self._take(_SPACE)
        target = self._word("")
        if operator in ("<<", "<<-"):
            command.here_documents.append(self._here_document(target))
        elif operator == "<":
            command.inputs.append(target)
        elif ">" in operator and not (operator == ">&" and (target.isdigit() or target == "-")):
            command.outputs.append(target)

    def _here_document(self, delimiter: str) -> str:
        """The body that starts on the next line, or after the last body on it."""
        line, start = self._line, self._documents_end
        if start <= self._at:
            start = line.find("\n", self._at) + 1 or len(line)
        last = re.compile(rf"^\t*(?!\t){re.escape(delimiter[:200])}\r?$", re.MULTILINE)
        found = last.search(line, start)
        self._documents_end = found.end() if found else len(line)
        return line[start : found.start() if found else None]

    def _word(self, closer: str) -> str:
        parts, quoted = [], False
        while char := self._next():
            if text := self._take(_QUOTED if quoted else _PLAIN):
                parts.append(text[0])
            elif char == '"':
                quoted, self._at = not quoted, self._at + 1
            elif char != closer and (part := self._special(char, quoted)) is not None:
                parts.append(part)
            else:
                break
        return "".join(parts)

    def _special(self, char: str, quoted: bool) -> str | None:
        """The value of what starts at a quote, a `$` or a backslash. None where the word ends."""
        if variable := self._take(_VARIABLE):
            value = self._follower.variables.get(variable[1] or variable[2], UNKNOWN)
            return UNKNOWN if variable[3] else value
        after = self._line[self._at + 1 : self._at + 2]
        if char == "`" or (char in "$<>" and after == "("):
            self._at += 1 if char == "`" else 2
            return self._subshell("`" if char == "`" else ")")
        if char == "'":
            start, end = self._at + 1, self._line.find("'", self._at + 1)
            self._at = end + 1 or len(self._line)
            return self._line[start : self._at].removesuffix("'")
        if char == "\\" and self._escapes and (not quoted or after in '$`"\\\n'):
            self._at += 2
            return after.strip("\n")
        if char in "$\\":
            self._at += 1
            return char
        return None

    def _next(self) -> str:
        """The next character; nothing at the end, or once the line has gone on too long."""
        self._pieces += 1
        return self._line[self._at : self._at + 1] if self._pieces < _MOST_PIECES else ""

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._line, self._at):
            self._at = found.end()
        return found
