"""Track a command line's working directory and variables, and record the paths it touches."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from agentmem.adapters.edits import edits_in
from agentmem.adapters.events import TextEdit
from agentmem.base.host import Host
from agentmem.hooks.paths import ProgramCall, ToolEffects, absolute
from agentmem.hooks.shell import contents, formatters, programs
from agentmem.hooks.shell.parser import UNKNOWN, CommandResult, ShellParser, SimpleCommand
from agentmem.hooks.shell.programs import Transfer, operands, program_name
from agentmem.hooks.shell.wrappers import unwrap
from agentmem.project.checkout import find_checkout
from agentmem.store.globs import alternatives

T = TypeVar("T")

_MAX_PATHS = 2000
_MAX_PATH_LENGTH = 4096
_MAX_SCRIPTS = 20
_MAX_WRAPPERS = 20
_MAX_GLOBS = 200
_KEYWORDS = frozenset("! { if then elif else while until do export local".split())


class ShellInterpreter:
    """Adds the effects of shell commands to `effects`, without running them."""

    def __init__(self, host: Host, workdir: str, effects: ToolEffects) -> None:
        self.variables = {**host.env, "HOME": str(host.home), "PWD": workdir, "OLDPWD": workdir}
        self._host = host
        self._effects = effects
        self._directory_stack: list[str] = []  # the folders to return to
        self._script_count = 0
        self._glob_count = 0

    def run(self, script: str) -> list[ProgramCall]:
        """Record a script's effects, and return the calls that succeeded if the script did."""
        self._script_count += 1
        if self._script_count > _MAX_SCRIPTS:
            return []
        escapes = self._host.system != "windows"
        return ShellParser(script, self, backslash_escapes=escapes).read().proven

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
            self._record(call.writes, self._written(command.outputs))
            self._record(call.reads, self._expand(command.inputs))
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
        self._record(self._effects.reads, call.reads)
        self._record(self._effects.writes, call.writes)
        self._record(self._effects.edits, call.edits)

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
        while len(call.forms) <= _MAX_WRAPPERS and (inner := unwrap(call.forms[-1])):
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
        return name in ("cd", "pushd", "popd", "for")

    def _apply_program(self, call: ProgramCall, stdin: list[str]) -> list[ProgramCall]:
        """Record what the program reads and writes. Return what a script that it runs proves."""
        name, args = program_name(call.forms[-1][0]), call.forms[-1][1:]
        if name == "git":
            name, args = self._git_command(args)
        if name == "agentmem":  # a leading -- may be meant for the launcher
            words = args[1:] if args[:1] == ["--"] else args
            self._effects.agentmem.append((words, self._folder))
        elif transfer := programs.transfer(name, args):
            self._record(call.writes, self._transfer_writes(transfer))
            self._record(call.reads, self._expand([] if name == "ln" else transfer.sources))
        else:
            self._record_changes(call, name, args, stdin)
        for program, *given in call.forms:  # `source .env` both reads a file and wraps it
            read = contents.files_read(program_name(program), given, stdin)
            self._record(call.reads, self._expand(read))
        proven = [
            each for script in programs.scripts(name, args, stdin) for each in self.run(script)
        ]
        return [] if name == "find" else proven

    def _record_changes(
        self, call: ProgramCall, name: str, args: list[str], stdin: list[str]
    ) -> None:
        changed = self._written(programs.changed(name, args, stdin))
        skips_folders = name in programs.FILES_ONLY or name in formatters.NAMES
        paths: list[str] = []
        self._record(paths, (p for p in changed if not (skips_folders and os.path.isdir(p))))
        edits = contents.text_written(name, args, stdin, paths)
        if name in ("patch", "apply") and paths and stdin:
            edits = contents.diff_edits(stdin[0])
        elif name == "apply_patch":  # some agents take their patch tool as a command too
            edits = edits_in("\n".join([*args, *stdin]), ())
            paths = [self._path(edit.path) for edit in edits]
        self._record(call.writes, paths)
        self._record(call.edits, (edit._replace(path=self._path(edit.path)) for edit in edits))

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
        for target in self._written([transfer.target]):
            into_folder = os.path.isdir(target) or target.endswith("/")
            if not into_folder:
                yield target
            for source in self._expand(transfer.sources):
                name = os.path.basename(source.rstrip("/")) if into_folder else ""
                yield from _copied_paths(source, os.path.join(target, name))
        if transfer.moves:
            yield from self._written(transfer.sources)

    def _set_variable(self, name: str, value: str) -> None:
        self.variables[name] = value if len(value) <= _MAX_PATH_LENGTH else UNKNOWN

    @property
    def _folder(self) -> str:
        """The working directory, or the last one that was known."""
        return self.variables["PWD"].partition(UNKNOWN)[0]

    def _change_directory(self, folder: str) -> None:
        """Change the working directory. One that is unknown is the last known, with a mark."""
        path = self._path(folder)
        if UNKNOWN in folder or len(path) > _MAX_PATH_LENGTH or not self._is_certain(folder):
            path = self._folder + UNKNOWN
        self.variables["OLDPWD"], self.variables["PWD"] = self.variables["PWD"], path

    def _is_certain(self, word: str) -> bool:
        """Whether it is known where a path starts."""
        is_absolute = word.startswith(("/", "~")) or word[1:2] == ":"
        return is_absolute or UNKNOWN not in self.variables["PWD"]

    def _written(self, words: Iterable[str]) -> Iterator[str]:
        """Like `_expand`, but never guess the folder: a write that is missed is reported later."""
        return self._expand(filter(self._is_certain, words))

    def _record(self, recorded: list[T], found: Iterable[T]) -> None:
        recorded.extend(islice(found, max(0, _MAX_PATHS - len(recorded))))

    def _expand(self, words: Iterable[str]) -> Iterator[str]:
        """Expand braces and globs into absolute paths. Words of unknown value are skipped."""
        for word in words:
            if not 0 < len(word) <= _MAX_PATH_LENGTH or word.startswith("/dev/"):
                continue
            for choice in alternatives(word):
                if UNKNOWN not in choice:
                    yield self._path(choice)
                    yield from map(self._path, self._glob(choice))

    def _glob(self, pattern: str) -> Iterable[str]:
        # A pattern with many stars could walk the whole disk.
        if not re.search(r"[*?\[]", pattern) or pattern.count("*") > 5:
            return ()
        self._glob_count += 1
        if self._glob_count > _MAX_GLOBS:
            return ()
        from glob import iglob

        return iglob(pattern, root_dir=self._folder)

    def _path(self, word: str) -> str:
        return absolute(self._host, word, self._folder)


def _copied_paths(source: str, copy: str) -> Iterator[str]:
    """Yield the paths that a copy writes: for a folder, one for each file in it."""
    if not os.path.isdir(source):
        yield copy
    for folder, _, names in os.walk(source):
        yield from (os.path.join(copy, os.path.relpath(folder, source), name) for name in names)
