"""Track a command line's working directory and variables, and record the paths it touches."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from glob import iglob
from pathlib import Path
from typing import Literal

from agentmem.adapters.edits import edits_in
from agentmem.adapters.events import TextEdit
from agentmem.base.host import Host
from agentmem.base.limits import (
    EXPANSION,
    SED_SCRIPT,
    SHELL_GLOBS,
    SHELL_NESTING,
    SHELL_TOKENS,
    Limit,
)
from agentmem.guards.budget import ShellBudget, Unchecked
from agentmem.guards.effects import OwnCall, ProgramCall, ToolEffects, absolute
from agentmem.guards.shell import braces, contents, programs
from agentmem.guards.shell.parser import (
    UNKNOWN,
    UNKNOWN_WORDS,
    CommandResult,
    ShellParser,
    SimpleCommand,
)
from agentmem.guards.shell.programs import Transfer, operands, program_name
from agentmem.guards.shell.wrappers import unwrap
from agentmem.project.checkout import find_checkout

_Access = Literal["read", "write"]

# No system takes a longer path.
_MAX_PATH_LENGTH = 4096
# A pattern with more could walk the whole disk.
_MAX_STARS = 5
_SETTERS = ("declare", "typeset", "readonly", "set")
# How `python -m` and `python FILE` can name it.
_AGENTMEM_MAIN = r"(^|[/\\])agentmem[./\\]__main__(\.py)?$"
_KEYWORDS = frozenset("! { if then elif else while until do export local".split())


class ShellInterpreter:
    """Adds the effects of shell commands to `effects`, without running them."""

    def __init__(self, host: Host, workdir: str, effects: ToolEffects, budget: ShellBudget) -> None:
        self.variables = {**host.env, "HOME": str(host.home), "PWD": workdir, "OLDPWD": workdir}
        self._host = host
        self._effects = effects
        self._budget = budget
        self._directory_stack: list[str] = []  # the folders to return to
        self._assigned: set[str] = set()

    def run(self, script: str) -> list[ProgramCall]:
        """Record a script's effects, and return the calls that succeeded if the script did."""
        if self._budget.depth >= SHELL_NESTING.most:
            self.skip(script, SHELL_NESTING)
            return []
        escapes = self._host.system != "windows"
        self._budget.depth += 1
        proven = ShellParser(script, self, self._budget, backslash_escapes=escapes).read().proven
        self._budget.depth -= 1
        return proven

    def skip(self, script: str, limit: Limit) -> None:
        """Leave code unchecked, with the values of the variables that it uses."""
        used = set(re.findall(r"\$\{?(\w+)", script)).intersection(self.variables)
        text = "\n".join([script, *(self.variables[name] for name in sorted(used))])
        self._budget.leave(Unchecked(limit, "script", text, self._folder))

    def enter_subshell(self) -> None:
        self._directory_stack.append(self.variables["PWD"])

    def leave_subshell(self) -> None:
        if self._directory_stack:
            self.variables["PWD"] = self._directory_stack.pop()

    def follow(self, command: SimpleCommand) -> CommandResult:
        """Record one command's effects."""
        words = self._strip_prefixes(command.words)
        call = ProgramCall([words] if words else [], [], [], [])
        if words[:1] != ["[["]:  # inside [[ ]], > is a comparison
            call.writes.extend(self._written(command.outputs))
            call.reads.extend(self._expand(command.inputs, "read"))
        printed, proven = UNKNOWN, []
        if words and not self._apply_builtin(words):
            self.enter_subshell()
            self._unwrap(call)
            printed = self._printed(call.forms[-1], command.here_documents)
            proven += self._apply_program(call, command.here_documents)
            call = call._replace(folder=self._folder)
            self.leave_subshell()
        for target in command.outputs if printed != UNKNOWN else ():
            whole = target not in command.appends
            call.edits.extend(TextEdit(p, printed, whole=whole) for p in self._written([target]))
        self._add(call)
        return CommandResult(printed, [*proven, call])

    def _add(self, call: ProgramCall) -> None:
        self._effects.calls.append(call)
        self._effects.reads.extend(call.reads)
        self._effects.writes.extend(call.writes)
        self._effects.edits.extend(call.edits)

    def _strip_prefixes(self, words: list[str]) -> list[str]:
        """Drop leading keywords and assignments. Assignments are applied."""
        for at, word in enumerate(words):
            if programs.is_assignment(word):
                self._set_variable(*word.split("=", 1))
            elif word not in _KEYWORDS:
                return words[at:]
        return []

    def _unwrap(self, call: ProgramCall) -> None:
        """Add a form for each wrapper, such as sudo, and move to the folder that it runs in."""
        while inner := unwrap(call.forms[-1]):
            if len(call.forms) > SHELL_NESTING.most:
                self.skip(" ".join(inner.words), SHELL_NESTING)
                break
            if not (words := self._strip_prefixes(inner.words)):
                break
            call.forms.append(words)
            if inner.folder != ".":
                self._change_directory(inner.folder)

    def _printed(self, words: list[str], stdin: list[str]) -> str:
        if words == ["git", "rev-parse", "--show-toplevel"]:
            checkout = find_checkout(Path(os.path.realpath(self._folder)))
            return str(checkout.root) if checkout else UNKNOWN
        if words == ["pwd"]:
            return self.variables["PWD"]
        return contents.printed(program_name(words[0]), words[1:], stdin)

    def _apply_builtin(self, words: list[str]) -> bool:
        """Apply `cd`, `pushd`, `popd` or `for`. Return False for any other command."""
        name, *args = words[1:] if words[0] in ("builtin", "command") and words[1:] else words
        if name == "pushd":
            self.enter_subshell()
        if name in ("cd", "pushd"):
            self._change_directory(
                self.variables["OLDPWD"] if args == ["-"] else [*operands(args), "~"][0]
            )
        elif name == "popd":
            self.leave_subshell()
        elif name == "for" and len(args) > 2:  # bind all values at once, as {a,b,c}
            self._set_variable(args[0], args[2] if len(args) == 3 else f"{{{','.join(args[2:])}}}")
        elif name in _SETTERS:
            self._assigned.update(arg.partition("=")[0] for arg in operands(args))
        elif name.startswith(f"{UNKNOWN_WORDS}:"):  # PowerShell's $env:NAME = VALUE
            self._assigned.add(name.partition(":")[2].partition("=")[0])
        return name in ("cd", "pushd", "popd", "for")

    def _apply_program(self, call: ProgramCall, stdin: list[str]) -> list[ProgramCall]:
        """Record what the program reads and writes. Return what a script that it runs proves."""
        path, *args = call.forms[-1]
        name = program_name(path)
        if name == "git":
            name, args = self._git_command(args)
        if name == "agentmem" or ("__main__" in name and re.search(_AGENTMEM_MAIN, path)):
            self._record_own_call(call, args)
        elif transfer := programs.transfer(name, args):
            call.writes.extend(self._transfer_writes(transfer))
            call.reads.extend(self._expand([] if name == "ln" else transfer.sources, "read"))
        else:
            self._record_changes(call, name, args, stdin)
        for program, *given in call.forms:  # `source .env` both reads a file and wraps it
            read = contents.files_read(program_name(program), given, stdin)
            call.reads.extend(self._expand(read, "read"))
        proven = [
            each for script in programs.scripts(name, args, stdin) for each in self.run(script)
        ]
        return [] if name == "find" else proven

    def _record_own_call(self, call: ProgramCall, args: list[str]) -> None:
        words = args[1:] if args[:1] == ["--"] else args  # that may be meant for the launcher
        if any(program_name(form[0]) == "xargs" for form in call.forms):
            words = [*words, UNKNOWN_WORDS]
        is_known = UNKNOWN not in self.variables["PWD"]
        own = OwnCall(words, self._folder, is_known, frozenset(self._assigned))
        self._effects.agentmem.append(own)

    def _record_changes(
        self, call: ProgramCall, name: str, args: list[str], stdin: list[str]
    ) -> None:
        changed = self._written(programs.changed(name, args, stdin))
        skips_folders = name in programs.FILES_ONLY or name in programs.FORMATTERS
        paths = [path for path in changed if not (skips_folders and os.path.isdir(path))]
        edits = list(self._text_edits(name, args, stdin, paths)) if paths else []
        if name in ("patch", "apply") and paths and stdin:
            edits = contents.diff_edits(stdin[0])
        elif name == "apply_patch":  # some agents take their patch tool as a command too
            edits = edits_in("\n".join([*args, *stdin]), ())
            paths = [self._path(edit.path) for edit in edits]
        call.writes.extend(paths)
        call.edits.extend(edit._replace(path=self._path(edit.path)) for edit in edits)

    def _text_edits(
        self, name: str, args: list[str], stdin: list[str], paths: list[str]
    ) -> Iterator[TextEdit]:
        """Yield what the program puts in `paths`, which are the files that it changes."""
        for script in contents.unread_scripts(name, args):
            self._budget.leave(Unchecked(SED_SCRIPT, "text", script, self._folder))
        for number, edit in enumerate(contents.text_written(name, args, stdin)):
            rest = Unchecked(EXPANSION, "text", edit.added, self._folder)
            for path in self._budget.expand(paths, rest) if number else paths:
                yield edit._replace(path=path)

    def _git_command(self, args: list[str]) -> tuple[str, list[str]]:
        """Return the subcommand and its arguments, if it is one that changes files."""
        words = iter(args)
        for word in words:
            if word in ("-C", "-c"):
                value = next(words, ".")
                self._change_directory(value if word == "-C" else ".")
            elif word in ("rm", "mv", "apply") and not {"--cached", "-n"}.intersection(args):
                return word, list(words)
            elif not word.startswith("-"):
                break
        return "git", []

    def _transfer_writes(self, transfer: Transfer) -> Iterator[str]:
        for number, target in enumerate(self._written([transfer.target])):
            into_folder = os.path.isdir(target) or target.endswith("/")
            if not into_folder:
                yield target
            sources = self._expand(transfer.sources, "write", copied_to=target)
            if number:  # as in `cp a b*`
                sources = self._budget.expand(sources, _anything_in(target))
            for source in sources:
                name = os.path.basename(source.rstrip("/")) if into_folder else ""
                copy = os.path.join(target, name)
                if os.path.isdir(source):
                    yield from self._budget.expand(_copied_paths(source, copy), _anything_in(copy))
                else:
                    yield copy
        if transfer.moves:
            yield from self._written(transfer.sources)

    def _set_variable(self, name: str, value: str) -> None:
        if self.variables.get(name) != value:
            self._assigned.add(name)
        self.variables[name] = value

    @property
    def _folder(self) -> str:
        """The working directory, or the last one that was known."""
        return self.variables["PWD"].partition(UNKNOWN)[0]

    def _change_directory(self, folder: str) -> None:
        """Change the working directory. One that is unknown is the last known, with a mark."""
        path = self._path(folder)
        if len(path) > _MAX_PATH_LENGTH:  # after many a `cd ..`
            path = os.path.normpath(path)
        if UNKNOWN in folder or len(path) > _MAX_PATH_LENGTH or not self._is_certain(folder):
            path = self._folder + UNKNOWN
        self.variables["OLDPWD"], self.variables["PWD"] = self.variables["PWD"], path

    def _is_certain(self, word: str) -> bool:
        """Whether it is known where a path starts."""
        is_absolute = word.startswith(("/", "~")) or word[1:2] == ":"
        return is_absolute or UNKNOWN not in self.variables["PWD"]

    def _written(self, words: Iterable[str]) -> Iterator[str]:
        """Like `_expand`, but never guess the folder: a write that is missed is reported later."""
        return self._expand(filter(self._is_certain, words), "write")

    def _expand(self, words: Iterable[str], access: _Access, copied_to: str = "") -> Iterator[str]:
        """Expand braces and globs into absolute paths. Words of unknown value are skipped.

        A name that is written out is never left for a limit. `copied_to` is where the access is,
        if the paths are the sources of a copy.
        """

        def rest(pattern: str) -> Unchecked:
            if copied_to:
                return _anything_in(copied_to)
            return Unchecked(EXPANSION, access, self._path(pattern))

        for word in (word for word in words if not word.startswith("/dev/")):
            for choice in self._choices(word, rest):
                if 0 < len(choice) <= _MAX_PATH_LENGTH and UNKNOWN not in choice:
                    yield self._path(choice)
                    if re.search(r"[*?\[]", choice):
                        yield from map(self._path, self._glob(choice, rest(choice)))

    def _choices(self, word: str, rest: Callable[[str], Unchecked]) -> Iterable[str]:
        """Expand a word's braces. The names in a single pair are written out, as words are."""
        if "{" not in word:
            return [word]
        if braces.count_groups(word) > 1:
            return self._budget.expand(braces.choices(word), rest(braces.as_glob(word)))
        self._budget.tokens -= word.count(",")
        if self._budget.tokens < 0:
            self.skip(word, SHELL_TOKENS)
            return []
        return braces.choices(word)

    def _glob(self, pattern: str, rest: Unchecked) -> Iterable[str]:
        self._budget.globs -= 1
        if self._budget.globs < 0 or pattern.count("*") > _MAX_STARS:
            self._budget.leave(rest._replace(limit=SHELL_GLOBS))
            return ()
        return self._budget.expand(iglob(pattern, root_dir=self._folder), rest)

    def _path(self, word: str) -> str:
        return absolute(self._host, word, self._folder)


def _anything_in(folder: str) -> Unchecked:
    return Unchecked(EXPANSION, "write", os.path.join(folder, "**"))


def _copied_paths(source: str, copy: str) -> Iterator[str]:
    """Yield the path that a copy of a folder writes for each file in it."""
    for folder, _, names in os.walk(source):
        yield from (os.path.join(copy, os.path.relpath(folder, source), name) for name in names)
