"""Which files' contents a program reads, and what text it writes, where its arguments say so."""

import re
from collections.abc import Iterator

from agentmem.adapters.events import TextEdit
from agentmem.base.limits import SED_SCRIPT
from agentmem.guards.shell.parser import UNKNOWN
from agentmem.guards.shell.programs import operands

# Programs that print, pack or load each file that they are given.
READERS = frozenset(
    """cat head tail less more nl bat batcat tac rev sort uniq cut paste column fold fmt pr comm
    join diff sdiff strings xxd od hexdump base32 base64 iconv zcat view vi vim nano source . tar
    zip scp type get-content gc import-csv""".split()
)
# These take a pattern or a script first, unless an option gives it.
_SEARCHERS = frozenset(
    "grep egrep fgrep zgrep rg ag ack sed gsed awk gawk jq yq perl select-string findstr".split()
)
_SEARCH_VALUES = (
    "-A -B -C -m -g -t -T --glob --iglob --type --include --exclude --exclude-dir".split()
)
STREAM_EDITORS = ("sed", "gsed", "perl")
_GIT_READERS = frozenset("show diff blame annotate cat-file grep".split())
_CODE_RUNNERS = frozenset("python node ruby php deno bun".split())
_OPENED_FILE = (
    r"""\b(?:open|Path|read|readFile|readFileSync|readTextFile|file_get_contents)"""
    r"""\(['"]([^'"\n]{1,4096})['"](?!, ?['"][wax]|\)\.(?!read|open))"""
)


def files_read(name: str, args: list[str], stdin: list[str]) -> list[str]:
    """Return the paths whose contents this program reads. For a copy, see `programs.transfer`."""
    if name in READERS:
        return operands(args, ("--exclude", "-o"))
    if name in _SEARCHERS:
        return _searched(name, args)
    if name == "git":
        return _shown_by_git(args)
    if name in _CODE_RUNNERS:
        return re.findall(_OPENED_FILE, "\n".join([*args, *stdin]))
    if name == "curl":
        return [arg.partition("@")[2] for arg in args if re.match(r"(-\w|\w{1,40}=)?@", arg)]
    return [arg[3:] for arg in args if arg.startswith("if=")] if name == "dd" else []


def printed(name: str, args: list[str], stdin: list[str]) -> str:
    """Return what the program prints, as far as guards on text need it, or else UNKNOWN."""
    if name in ("echo", "printf", "write-output"):
        text = re.sub(r"^-[neE]{1,3} ", "", " ".join(args))
        return text.replace("\\n", "\n") if name == "printf" or "-e" in args[:1] else text
    if name == "which" or (name == "command" and args[:1] == ["-v"]):
        return args[-1] if args else UNKNOWN
    passes_through = name == "tee" or (name == "cat" and set(operands(args)) <= {"-"})
    return "\n".join(stdin) if stdin and passes_through else UNKNOWN


def text_written(name: str, args: list[str], stdin: list[str]) -> list[TextEdit]:
    """Return the edits, without a path, that this program makes to each file that it changes."""
    if name in ("tee", "sponge", "out-file", "set-content", "add-content"):
        appends = name == "add-content" or bool({"-a", "--append", "-Append"}.intersection(args))
        is_cmdlet = "-" in name
        text = "\n".join(stdin or (args if is_cmdlet else []))
        return [TextEdit("", text, whole=not appends)] if text else []
    if name in STREAM_EDITORS:
        return [TextEdit("", new, old) for arg in args for old, new in _sed_changes(arg)]
    return []


def unread_scripts(name: str, args: list[str]) -> Iterator[str]:
    """Yield the sed scripts that are too long for `text_written` to be sure of."""
    if name in STREAM_EDITORS:
        yield from (_unescaped(arg) for arg in args if len(arg) > SED_SCRIPT.most)


def diff_edits(diff: str) -> list[TextEdit]:
    """Return the lines that a unified diff adds and removes, for each of its files."""
    _, *parts = re.split(r"(?m)^\+\+\+ (?:b/)?([^\t\r\n]+).*\n", diff)
    edits = []
    for path, body in zip(parts[::2], parts[1::2], strict=True):
        added, removed = re.findall(r"(?m)^\+(.*)", body), re.findall(r"(?m)^-(?!-- )(.*)", body)
        edits.append(TextEdit(path, "\n".join(added), "\n".join(removed)))
    return edits


def _searched(name: str, args: list[str]) -> list[str]:
    scripts = ["-e", "--regexp", "--expression"] if name not in ("jq", "yq") else []
    if name == "perl":
        scripts = [arg for arg in args if re.fullmatch(r"-\w{0,9}[eE]", arg)]
    own_values = {"awk": ["-v", "-F"], "gawk": ["-v", "-F"], "jq": [], "yq": []}
    found = operands(args, [*scripts, *own_values.get(name, _SEARCH_VALUES)])
    has_script = any(arg.partition("=")[0] in (*scripts, "-Path") for arg in args)
    return found if has_script or "-f" in args else found[1:]


def _shown_by_git(args: list[str]) -> list[str]:
    subcommand, *names = operands(args, ("-C", "-c")) or [""]
    shows_lines = subcommand in _GIT_READERS or (subcommand == "log" and "-p" in args)
    if not shows_lines or {"--stat", "--name-only", "--name-status", "--quiet"}.intersection(args):
        return []
    names = names[1:] if subcommand == "grep" else names
    return [name.rpartition(":")[2] for name in names if not name.startswith((":!", ":^", ":("))]


def _unescaped(script: str) -> str:
    return re.sub(r"\\([^\w/|#])", r"\1", script)


def _sed_changes(script: str) -> list[tuple[str, str]]:
    """Return what each `s`, `a`, `i` or `c` command of a sed script removes and adds."""
    script = _unescaped(script[:4096])
    part = rf"((?:\\.|(?!\1)[^\\]){{0,{SED_SCRIPT.most}}})"
    found = [
        (old, new) for _, old, new in re.findall(rf"(?<![a-z])s([/|#@,:!]){part}\1{part}\1", script)
    ]
    inserted = re.match(r"(?:\d+|\$|/[^/]*/) ?[aic]\s*(.+)", script, re.DOTALL)
    return found or ([("", inserted[1])] if inserted else [])
