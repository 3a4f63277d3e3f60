"""A shell command line as simple commands, each with its words and the files it redirects to.

shlex cannot tell a quoted `>` from a redirection, and reads a here-document as commands.
Nothing here is run or expanded, apart from the variables that the line itself sets.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

# No command that an agent means is longer. A here-document counts as one.
_MOST_TOKENS = 50_000
_TOKEN = r"""
    (?P<space>[ \t\r]++|\\\n|\#[^\n]*+)
  | (?P<redirect>\d{0,2}(?:<<<|<<-?|>>|>\||>&|<&|<>|>(?!\()|<(?!\())|&>>?)
  | (?P<open>[$<>]?\()
  | (?P<close>\))
  | (?P<end>[\n;&|`])
  | (?P<word>(?:'[^']*+'?|"(?:ESCAPE|[^"])*+"?|ESCAPE
      |\$\{[^}\s]*+\}?|\$(?!\()|[^ \t\r\n;&|`()<>'"$])++)
"""
_PIECE = r"""'([^']*+)'?|"((?:ESCAPE|[^"])*+)"?|((?:ESCAPE|[^'"])++)"""


class Simple(NamedTuple):
    """One command. `(` and `)` stand alone for the start and end of a subshell."""

    words: list[str]
    outputs: list[str]
    inputs: list[str]
    here_documents: list[str]


def split_commands(
    line: str, variables: dict[str, str], *, backslash_escapes: bool
) -> Iterator[Simple]:
    """`variables` is read as each command is reached, so the caller can set some in between."""
    escape = r"\\." if backslash_escapes else r"(?!)"
    token = re.compile(_TOKEN.replace("ESCAPE", escape), re.VERBOSE | re.DOTALL)
    current, redirect, at = Simple([], [], [], []), "", 0
    documents = _HereDocuments(line)
    for _ in range(_MOST_TOKENS):
        if not (found := token.match(line, at)):
            break
        kind, text, at = found.lastgroup, found[0], found.end()
        if kind == "redirect":
            redirect = text.lstrip("0123456789")
        elif kind == "word":
            _take(current, redirect, _value(text, variables, escape), documents, at)
            redirect = ""
        elif kind != "space":
            yield current
            if kind != "end":
                yield Simple([text[-1]], [], [], [])
            current, redirect = Simple([], [], [], []), ""
            at = max(at, documents.end) if text == "\n" else at
    yield current


class _HereDocuments:
    def __init__(self, line: str) -> None:
        self._line = line
        self.end = 0

    def take(self, delimiter: str, after: int) -> str:
        """The body that starts on the next line, or after the last body on it."""
        start = self.end if self.end > after else self._line.find("\n", after) + 1
        if not start:
            self.end = len(self._line)
            return ""
        last = re.compile(rf"^\t*+{re.escape(delimiter[:200])}\r?$", re.MULTILINE)
        found = last.search(self._line, start)
        self.end = found.end() if found else len(self._line)
        return self._line[start : found.start() if found else None]


def _take(command: Simple, redirect: str, word: str, documents: _HereDocuments, at: int) -> None:
    if not redirect:
        command.words.append(word)
    elif redirect in ("<<", "<<-"):
        command.here_documents.append(documents.take(word, at))
    elif redirect == "<":
        command.inputs.append(word)
    elif ">" in redirect and not (redirect == ">&" and (word.isdigit() or word == "-")):
        command.outputs.append(word)


def _value(word: str, variables: dict[str, str], escape: str) -> str:
    """A word without its quotes. Only a script for `sh -c` is worth reading at length."""
    if not re.search(r"""['"\\$]""", word):
        return word

    def expand(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return variables.get(name, found[0]) if name else found[0][1:].strip("\n")

    def unquote(piece: re.Match[str]) -> str:
        if piece[1] is not None:
            return piece[1]
        escaped = escape if piece[3] else escape.replace(".", r'[$`"\\\n]')
        return re.sub(rf"\$(\w+)|\$\{{(\w+)\}}|{escaped}", expand, piece[2] or piece[3] or "")

    return re.sub(_PIECE.replace("ESCAPE", escape), unquote, word[:100_000], flags=re.DOTALL)
