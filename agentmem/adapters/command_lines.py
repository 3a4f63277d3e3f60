"""Format our command lines for each shell, and recognise them in config files.

A released format must never change, because Codex trusts a hook by its text. Each line exits 0 even
when the program is gone: several agents block the edit or drop the prompt on any other code.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

NAME = "agentmem"  # of the program, and of the server in every config

# Set for a hook, and not for the agent's shell, by every agent that loads Claude Code's hooks.
HOOK_VARIABLE = "CLAUDE_PROJECT_DIR"

ShellName = Literal["sh", "powershell", "cmd"]

# The error suppression that may surround the call: all that we write, and what users often add.
_BEFORE = r"\s*(?:try\s*\{\s*)?(?:&\s*|call\s+)?"
_AFTER = (
    r"(?:\s+2>\s?(?:/dev/null|nul|\$null))?(?:\s*\}\s*catch\s*\{\s*\})?"
    r"(?:\s*(?:\|\||;|&)\s*(?:true|exit\s+0))?\s*"
)
_PLAIN = r"[^\s'\"\\;&|<>`{}]"
# A text can be split into these pieces in one way only, so a failed match takes linear time.
_WORD = rf"""(?:'[^']*'|"[^"]*"|\\(?:[ ']|(?![ ']))|\$\{{\w+\}}|(?!2>){_PLAIN})+"""
_MAX_LINE_LENGTH = 8192
# What `hook_command` adds for `on_failure`, with the ending that the line has without it.
_ON_FAILURE = {
    rf" \|\| ! command -v {_WORD} >/dev/null \|\| echo '\{{[^']*\}}'$": " || true",
    r"; if \(\$LASTEXITCODE\) \{ ConvertTo-Json @\{[^$()|&]*\} \}(?= \} catch|; exit 0$)": "",
}
# How a shell names the home folder, the preferred way first. Some agents have ways of their own.
SHELL_HOMES = ("$HOME", "${HOME}", "~")
_HOMES = (*SHELL_HOMES, "${userHome}", "${env:HOME}", "{env:HOME}")
# PowerShell also ends a '…' string at these typographic quotes, unless they are doubled.
_CURLY_QUOTES = "\u2018\u2019\u201a\u201b"


class ParsedCommand(NamedTuple):
    """A command line of ours, split into the program and its arguments."""

    program: str
    words: tuple[str, ...]  # what follows the program: ("hook", "claude", "prompt")


def hook_command(
    shell: ShellName,
    program: str,
    agent: str,
    moment: str,
    on_failure: Mapping[str, object] | None = None,
) -> str:
    """Return the command line that runs `agentmem hook AGENT EVENT` in a shell.

    `on_failure` is the reply for when the program is there but cannot start. It holds no `'`.
    """
    words = f"hook {agent} {moment}"
    home, _, below = program.partition("/")
    if shell == "sh":
        quoted = NAME if program == NAME else _quote_for_sh(program)
        if home in SHELL_HOMES:
            quoted = _sh_below_home(home, below)
        otherwise = f"! command -v {quoted} >/dev/null || echo '{json.dumps(on_failure)}'"
        return f"{quoted} {words} 2>/dev/null || {otherwise if on_failure else 'true'}"
    if shell == "powershell":
        quoted = "'" + re.sub(f"['{_CURLY_QUOTES}]", r"\g<0>\g<0>", program) + "'"
        if home in SHELL_HOMES and re.fullmatch(r"[\w ./@+-]+", below):
            quoted = f'"$HOME/{below}"'
        if on_failure:  # not as JSON, whose double quotes some agents would lose on the way
            words += f"; if ($LASTEXITCODE) {{ ConvertTo-Json {_hash_table(on_failure)} }}"
        return f"try {{ & {quoted} {words} }} catch {{}}; exit 0"
    quoted = program if re.fullmatch(r"[\w.:\\/~-]+", program) else f'"{program}"'
    return f"call {quoted} {words} 2>nul & exit 0"


def portable_form(line: object) -> str | None:
    """Respell a project's hook line so that both sh and PowerShell run it. None for other lines."""
    call = parse_hook(line)
    return f"{NAME} {' '.join(call.words)}; exit 0" if call and call.program == NAME else None


def parse_direct_hook(handler: object) -> ParsedCommand | None:
    """Return the parsed command if a handler runs `agentmem hook` by `args`, without a shell."""
    return _parse_argv(server_argv(handler), "hook")


def _sh_below_home(home: str, below: str) -> str:
    if re.fullmatch(r"[\w./@+-]+", below):
        return f"~/{below}" if home == "~" else f'"{home}/{below}"'
    return (home if home == "~" else f'"{home}"') + "/" + _quote_for_sh(below)


def _hash_table(value: object) -> str:
    if not isinstance(value, Mapping):
        return f"'{value}'"
    return "@{" + "; ".join(f"{key}={_hash_table(item)}" for key, item in value.items()) + "}"


def without_on_failure(line: str) -> str:
    """Return a hook's line as it is without `on_failure`, which is how 0.1.0 wrote it."""
    for pattern, ending in _ON_FAILURE.items():
        line = re.sub(pattern, ending, line)
    return line


def expand_home(program: str, home: str) -> str:
    """Return a wired program's path, with the home folder in place of any name for it."""
    first, slash, below = program.partition("/")
    return f"{home}/{below}" if slash and first in _HOMES else program


def parse_hook(line: object) -> ParsedCommand | None:
    """Return the parsed command if `line` runs `agentmem hook` and nothing else."""
    if not isinstance(line, str) or len(line) > _MAX_LINE_LENGTH:
        return None
    line = without_on_failure(line)
    # shlex knows only POSIX quoting, and a committed file may hold any system's syntax.
    found = re.fullmatch(rf"{_BEFORE}({_WORD}(?:[ \t]+{_WORD})*){_AFTER}", line)
    if found is None:
        return None
    call = found[1]
    if "&" in line[: found.start(1)] and not call.isascii():  # PowerShell's call operator
        call = re.sub(rf"([{_CURLY_QUOTES}])\1", r"\1", call)
    return _parse_argv([_unquote(word) for word in re.findall(_WORD, call)], "hook")


def parse_server(entry: object) -> ParsedCommand | None:
    """Return the parsed command if a server entry, in any agent's format, runs `agentmem mcp`."""
    return _parse_argv(server_argv(entry), "mcp")


def server_argv(entry: object) -> list[str]:
    """Return a server entry's command and arguments, or nothing if it is malformed."""
    if not isinstance(entry, dict):
        return []
    command, args = entry.get("command", entry.get("cmd")), entry.get("args")
    argv = [*(command if isinstance(command, list) else [command])]
    argv += args if isinstance(args, list) else []
    return argv if all(isinstance(word, str) for word in argv) else []


def hook_lines(value: object) -> Iterator[str]:
    """Yield every hook command line of ours in a handler, a group, or a table of them."""
    if isinstance(value, list):
        for item in value:
            yield from hook_lines(item)
    elif call := parse_direct_hook(value):
        yield " ".join([_quote_for_sh(call.program), *call.words])
    elif isinstance(value, dict):
        for key, item in value.items():
            if key in ("command", "bash", "powershell") and parse_hook(item):
                yield item
            else:
                yield from hook_lines(item)


def _parse_argv(argv: Sequence[str], subcommand: str) -> ParsedCommand | None:
    if not argv:
        return None
    program = re.split(r"[\\/]", argv[0])[-1].lower()
    words = list(argv[1:])
    if re.fullmatch(r"(python[\d.]*|py)(\.exe)?", program) and "-m" in words[:2]:
        program, *words = words[words.index("-m") + 1 :] or [""]
    if program in (NAME, f"{NAME}.exe", f"{NAME}.cmd") and words[:1] == [subcommand]:
        return ParsedCommand(argv[0], tuple(words))
    return None


def _quote_for_sh(program: str) -> str:
    return "'" + program.replace("'", "'\\''") + "'"


def _unquote(word: str) -> str:
    """Remove quotes. A backslash escapes only a space or a quote, so Windows paths survive."""
    return re.sub(
        r"""'((?:[^']|'')*)'|"([^"]*)"|\\([ '])""",
        lambda part: (part[1] or "").replace("''", "'") or part[2] or part[3] or "",
        word,
    )
