"""What common programs do with their arguments."""

import re
import shlex
from collections.abc import Collection
from itertools import pairwise, takewhile
from typing import NamedTuple

from agentmem.guards.shell.parser import UNKNOWN

# These never change the files inside a folder that they are given. Other programs may.
FILES_ONLY = frozenset(("touch", "rmdir"))

_VERSIONED = {"python": "python", "pythonw": "python", "py": "python", "pip": "pip"}
_SHELLS = frozenset("sh bash zsh dash ksh fish".split())
# Programs that change each file that they are given, with their options that take a value.
_WRITE_ALL_OPERANDS = {
    **dict.fromkeys(
        "rm rmdir unlink tee sponge del erase ri remove-item clear-content".split(), ()
    ),
    "shred": ("-n", "-s"),
    "touch": ("-r", "-d", "-t"),
    "truncate": ("-s", "-r"),
}
_WRITE_FIRST_OPERAND = frozenset("set-content add-content out-file new-item patch".split())
_ONLY_DESCRIBE = "--dry-run --check --stat --numstat --summary --list-only --help -whatif".split()
_AWK_OUTPUT = r'\bprintf?\b[^;{}>\n]{0,200}>>? ?"([^"]{1,4096})" ?(?:[;}\n]|$)'
_OUTPUT_OPTION = {"sort": "o", "curl": "o", "wget": "O"}
_MOVERS = frozenset("mv move move-item rename-item".split())
_COPIERS = frozenset("cp install ln rsync copy copy-item".split())
# Formatters and linters, with the option or subcommand that makes each write. Those with none
# always do. Only named files count: in a folder they skip what their own settings exclude.
_WRITES_WITH = {
    **dict.fromkeys(("eslint", "stylelint", "markdownlint"), ("--fix",)),
    **dict.fromkeys(("gofmt", "goimports", "gofumpt", "shfmt"), ("-w",)),
    **dict.fromkeys(("clang-format", "autopep8", "yapf"), ("-i", "--in-place")),
    **dict.fromkeys(("black", "isort", "rustfmt", "dos2unix", "unix2dos"), ()),
    "biome": ("--write", "--fix"),
    "prettier": ("--write", "-w"),
    "rubocop": ("-a", "-A", "--autocorrect", "--autocorrect-all"),
    "ruff": ("--fix", "format"),
    "sqlfluff": ("fix", "format"),
}
_ONLY_REPORT = frozenset("--diff --check-only -c --stdout --emit --info".split())
FORMATTERS = frozenset(_WRITES_WITH)
_FORMATTER_VALUES = tuple(
    """--config -c --exclude --extend-exclude --force-exclude --ignore-path --ignore-pattern
    --skip --stdin-filename --stdin-filepath""".split()
)


class Transfer(NamedTuple):
    """A copy or a move."""

    sources: list[str]
    target: str
    moves: bool


def program_name(word: str) -> str:
    """Return the program's name in lower case, without its folder, `.exe` or Python's version."""
    name = word[-200:].replace("\\", "/").rpartition("/")[2].lower()
    name = name[:-4] if name.endswith((".exe", ".cmd", ".bat", ".ps1")) else name
    plain = name.rstrip("0123456789.")
    return _VERSIONED.get(plain, name)


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def operands(args: list[str], take_values: Collection[str] = ()) -> list[str]:
    """Return the arguments that are neither options nor values of the options `take_values`."""
    found: list[str] = []
    words = iter(args)
    for word in words:
        if word == "--":
            found.extend(words)
        elif word in take_values:
            next(words, None)
        elif not word.startswith("-"):
            found.append(word)
    return found


def scripts(name: str, args: list[str], here_documents: list[str]) -> list[str]:
    """The command lines that this program runs."""
    if name == "eval":
        return [" ".join(args)]
    if name == "find":
        return _run_by_find(args)
    for at, arg in enumerate(args if name in (*_SHELLS, "pwsh", "powershell", "cmd") else ()):
        if name in _SHELLS and re.fullmatch(r"-[a-z]*c[a-z]*", arg[:9]):
            return operands(args[at + 1 :])[:1]
        if arg.lower() in ("-c", "-command", "/c"):
            return [" ".join(args[at + 1 :])]
    return here_documents if name in _SHELLS else []


def _run_by_find(args: list[str]) -> list[str]:
    commands, words = [], iter(args)
    for word in words:
        if word in ("-exec", "-execdir", "-ok"):
            command = takewhile(lambda word: word not in (";", "+"), words)
            commands.append(shlex.join(word.replace("{}", UNKNOWN) for word in command))
    return commands


def changed(name: str, args: list[str], here_documents: list[str]) -> list[str]:
    """The paths that this program writes or removes. For a copy or a move, see `transfer`."""
    if _changes_nothing(name, args):
        return []
    if name in FORMATTERS:
        return operands(args, _FORMATTER_VALUES) if _rewrites(name, args) else []
    if name == "patch" and (output := _option_values(args, "o", "--output")):
        return output
    if name in _WRITE_ALL_OPERANDS:
        return operands(args, _WRITE_ALL_OPERANDS[name])
    if name in ("patch", "apply") and here_documents:
        return re.findall(r"(?m)^(?:---|\+\+\+) (?:[ab]/)?([^\t\r\n]+)", here_documents[0])
    if name in _WRITE_FIRST_OPERAND:
        return operands(args, ("-Value", "-Encoding", "-ItemType", "-i", "-p"))[:1]
    if name in ("sed", "gsed", "perl", "awk", "gawk"):
        return _edited_in_place(name, args)
    if name == "dd":
        return [arg[3:] for arg in args if arg.startswith("of=")]
    return _option_values(args, _OUTPUT_OPTION[name], "--output") if name in _OUTPUT_OPTION else []


def transfer(name: str, args: list[str]) -> Transfer | None:
    """Describe what the program copies or moves. None if it does neither on this machine."""
    if (name not in _MOVERS and name not in _COPIERS) or _changes_nothing(name, args):
        return None
    into = [] if name == "rsync" else _option_values(args, "t", "--target-directory")
    paths = [path for path in operands(args, ("-m", "-S", "--exclude")) if path not in into[:1]]
    paths += into[:1]
    if len(paths) < 2 or (name == "rsync" and re.match(r"[^/\\]{2,}:", paths[-1])):
        return None  # HOST:PATH is on another machine
    # `rsync a/ b` and `cp -T a b` copy what is in a, as `cp a/. b` does.
    merges = any(re.fullmatch(r"-[a-zA-Z]{0,9}T[a-zA-Z]{0,9}", arg) for arg in args)
    contents = [
        f"{path}/." if merges or (name == "rsync" and path.endswith("/")) else path
        for path in paths[:-1]
    ]
    return Transfer(contents, paths[-1], name in _MOVERS)


def _rewrites(name: str, args: list[str]) -> bool:
    """Whether the formatter, with these arguments, writes its files."""
    if switches := _WRITES_WITH[name]:
        return "--diff" not in args and any(arg in switches for arg in args)
    return _ONLY_REPORT.isdisjoint(args)


def _changes_nothing(name: str, args: list[str]) -> bool:
    """Whether an option makes the program only say what it would do."""
    if name == "rsync" and any(re.fullmatch(r"-[a-zA-Z]{0,9}n[a-zA-Z]{0,9}", arg) for arg in args):
        return True
    options = {arg.lower() for arg in takewhile(lambda arg: arg != "--", args)}
    return "--apply" not in options and not options.isdisjoint(_ONLY_DESCRIBE)


def _option_values(args: list[str], letter: str, long: str) -> list[str]:
    """Return an option's values, also when its letter ends a group such as -sLo."""
    joined = [arg.removeprefix(f"{long}=") for arg in args if arg.startswith(f"{long}=")]
    option = rf"-[a-zA-Z]{{0,9}}{letter}|{long}"
    return joined + [value for arg, value in pairwise(args) if re.fullmatch(option, arg)]


def _edited_in_place(name: str, args: list[str]) -> list[str]:
    """Return the files that sed, perl or awk would edit in place, or that awk prints to."""
    if name.endswith("awk"):
        program, *files = operands(args, ("-i", "-v", "-F")) or [""]
        return re.findall(_AWK_OUTPUT, program) + (files if "inplace" in args else [])
    if not any(re.match(r"--in-place|-[nErszuplaw\d]{0,9}i", arg) for arg in args):
        return []
    options = {a for a in args if re.fullmatch(r"-[a-zE]{0,5}[ef]|--expression|--file", a)}
    given = options or any(arg.startswith(("--expression=", "--file=")) for arg in args)
    files = [operand for operand in operands(args, options) if operand]  # BSD has -i ''
    return files if given else files[1:]
