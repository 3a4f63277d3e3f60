"""Track a command line's working directory and variables, and record the paths it touches."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from agentmem.base.host import Host
from agentmem.hooks.paths import ToolEffects, absolute
from agentmem.hooks.shell import programs
from agentmem.hooks.shell.parser import UNKNOWN, ShellParser, SimpleCommand
from agentmem.hooks.shell.programs import Transfer, operands, program_name
from agentmem.project.checkout import find_checkout
from agentmem.store.globs import alternatives

_MAX_PATHS = 2000
_MAX_PATH_LENGTH = 4096
_MAX_SCRIPTS = 20
_KEYWORDS = frozenset("! { if then elif else while until do export local".split())


class ShellInterpreter:
    """Adds the effects of shell commands to `effects`, without running them."""

    def __init__(self, host: Host, workdir: str, effects: ToolEffects) -> None:
        self.variables = {**host.env, "HOME": str(host.home), "PWD": workdir, "OLDPWD": workdir}
        self._host = host
        self._effects = effects
        self._directory_stack: list[str] = []  # the folders to return to
        self._script_count = 0

    def run(self, script: str) -> None:
        self._script_count += 1
        if self._script_count <= _MAX_SCRIPTS:
            ShellParser(script, self, backslash_escapes=self._host.system != "windows").read()

    def enter_subshell(self) -> None:
        self._directory_stack.append(self.variables["PWD"])

    def leave_subshell(self) -> None:
        if self._directory_stack:
            self.variables["PWD"] = self._directory_stack.pop()

    def follow(self, command: SimpleCommand) -> str:
        """Record one command's effects. Return its output if that is known, or else UNKNOWN."""
        words = self._strip_prefixes(command.words)
        if words[:1] != ["[["]:  # inside [[ ]], > is a comparison
            self._record(self._effects.writes, self._expand(command.outputs))
            self._record(self._effects.reads, self._expand(command.inputs))
        if words and not self._apply_builtin(words[0], words[1:]):
            self.enter_subshell()
            self._apply_program(program_name(words[0]), words[1:], command.here_documents)
            self.leave_subshell()
        if words == ["git", "rev-parse", "--show-toplevel"]:
            checkout = find_checkout(Path(os.path.realpath(self.variables["PWD"])))
            return str(checkout.root) if checkout else UNKNOWN
        return self.variables["PWD"] if words == ["pwd"] else UNKNOWN

    def _strip_prefixes(self, words: list[str]) -> list[str]:
        """Drop leading keywords, assignments and wrappers such as sudo. Assignments are applied."""
        at = 0
        while at < len(words):
            name, is_assignment, value = words[at].partition("=")
            if is_assignment and name.isidentifier():
                self._set_variable(name, value)
            elif (wrapper := program_name(words[at])) in programs.WRAPPERS:
                while at + 1 < len(words) and re.match(r"-|\d", words[at + 1]):
                    at += 2 if words[at + 1] in programs.WRAPPERS[wrapper] else 1
            elif words[at] not in _KEYWORDS:
                break
            at += 1
        return words[at:]

    def _apply_builtin(self, name: str, args: list[str]) -> bool:
        """Apply `cd`, `pushd`, `popd` or `for`. Return False for any other command."""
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

    def _apply_program(self, name: str, args: list[str], here_documents: list[str]) -> None:
        if name == "git":
            name, args = self._git_command(args)
        if re.fullmatch(r"python[\d.]*|py|uv|pipx", name) and "agentmem" in args[:4]:
            name, args = "agentmem", args[args.index("agentmem") + 1 :]
            args = args[1:] if args[:1] == ["--"] else args  # it may be meant for the launcher
        for script in programs.scripts(name, args, here_documents):
            self.run(script)

        if name == "agentmem":
            self._effects.agentmem.append((args, self.variables["PWD"]))
        elif transfer := programs.transfer(name, args):
            self._record(self._effects.writes, self._transfer_writes(transfer))
        elif changed := programs.changed(name, args, here_documents):
            skips_folders = name in programs.FILES_ONLY
            paths = (p for p in self._expand(changed) if not (skips_folders and os.path.isdir(p)))
            self._record(self._effects.writes, paths)
        elif name in programs.READERS:
            self._record(self._effects.reads, self._expand(operands(args)))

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
        for target in self._expand([transfer.target]):
            into_folder = os.path.isdir(target) or target.endswith("/")
            if not into_folder:
                yield target
            for source in self._expand(transfer.sources):
                name = os.path.basename(source.rstrip("/")) if into_folder else ""
                yield from _copied_paths(source, os.path.join(target, name))
        if transfer.moves:
            yield from self._expand(transfer.sources)

    def _set_variable(self, name: str, value: str) -> None:
        self.variables[name] = value if len(value) <= _MAX_PATH_LENGTH else UNKNOWN

    def _change_directory(self, folder: str) -> None:
        """Change the working directory. If `folder` is unknown, the current one is kept."""
        if UNKNOWN not in folder and len(path := self._path(folder)) <= _MAX_PATH_LENGTH:
            self.variables["OLDPWD"], self.variables["PWD"] = self.variables["PWD"], path

    def _record(self, recorded: list[str], paths: Iterable[str]) -> None:
        recorded.extend(islice(paths, max(0, _MAX_PATHS - len(recorded))))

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
        here = self.variables["PWD"]
        # A pattern with many stars could walk the whole disk.
        if not re.search(r"[*?\[]", pattern) or pattern.count("*") > 5 or UNKNOWN in here:
            return ()
        from glob import iglob

        return iglob(pattern, root_dir=here)

    def _path(self, word: str) -> str:
        return absolute(self._host, word, self.variables["PWD"])


def _copied_paths(source: str, copy: str) -> Iterator[str]:
    """Yield the paths that a copy writes: for a folder, one for each file in it."""
    if not os.path.isdir(source):
        yield copy
    for folder, _, names in os.walk(source):
        yield from (os.path.join(copy, os.path.relpath(folder, source), name) for name in names)
