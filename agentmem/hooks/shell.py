"""What a shell command plainly reads and writes. It stops mistakes; it is no sandbox."""

import os
import re
from collections.abc import Iterable
from itertools import islice, pairwise

from agentmem.base.host import Host
from agentmem.hooks.paths import Touched, absolute
from agentmem.hooks.shell_words import Simple, split_commands
from agentmem.store.globs import alternatives

_MOST_PATHS = 2000
_DEEPEST_SCRIPT = 4
_KEYWORDS = frozenset("! { if then elif else while until do".split())
# Programs that run another, with their options that take a value.
_WRAPPERS = {
    **dict.fromkeys("builtin command exec nohup time busybox".split(), ()),
    "sudo": ("-u", "-g"),
    "env": ("-u",),
    "nice": ("-n",),
    "timeout": ("-s", "-k"),
    "xargs": ("-I", "-n", "-P"),
}
_SHELLS = frozenset("sh bash zsh dash ksh fish".split())
_READERS = frozenset("cat head tail less more nl bat sed awk grep rg type get-content".split())
# Programs that change each file that they are given, with their options that take a value.
_CHANGERS = {
    **dict.fromkeys("rm rmdir unlink tee sponge del remove-item clear-content".split(), ()),
    "shred": ("-n", "-s"),
    "touch": ("-r", "-d", "-t"),
    "truncate": ("-s", "-r"),
}
_CHANGES_FIRST = frozenset("set-content add-content out-file new-item".split())
_MOVERS = frozenset("mv move move-item rename-item".split())
_COPIERS = frozenset("cp install ln rsync copy copy-item".split())


class Shell:
    """Follows a command line without running it, and notes its effects."""

    def __init__(self, host: Host, workdir: str, effects: Touched) -> None:
        self.host = host
        self.effects = effects
        self.variables = {"HOME": str(host.home), "PWD": workdir}
        self.outer: list[str] = []  # the folders to return to when subshells end

    def run(self, script: str, depth: int = 0) -> None:
        escapes = self.host.system != "windows"
        for command in split_commands(script, self.variables, backslash_escapes=escapes):
            words = self._unwrap(command.words)
            if words[:1] != ["[["]:  # there, > compares
                self._note(self.effects.writes, command.outputs)
                self._note(self.effects.reads, command.inputs)
            if words and not self._changes_folder(words):
                self._program(_name(words[0]), words[1:], command, depth)

    def _unwrap(self, words: list[str]) -> list[str]:
        """The words from the program on, past keywords, assignments and the likes of sudo."""
        at = 0
        while at < len(words):
            word = words[at]
            name, is_assignment, value = word.partition("=")
            if is_assignment and name.isidentifier():
                self.variables[name] = value[:1024]
            elif (wrapper := _name(word)) in _WRAPPERS:
                while at + 1 < len(words) and re.match(r"-|\d", words[at + 1]):
                    at += 2 if words[at + 1] in _WRAPPERS[wrapper] else 1
            elif word not in _KEYWORDS and word != "export":
                break
            at += 1
        return words[at:]

    def _changes_folder(self, words: list[str]) -> bool:
        here = self.variables["PWD"]
        if words[0] in ("(", "pushd"):
            self.outer.append(here)
        if words[0] in (")", "popd") and self.outer:
            self.variables["PWD"] = self.outer.pop()
        if words[0] in ("cd", "pushd"):
            self.variables["PWD"] = self._path([*_operands(words[1:]), "~"][0])[:4096]
        return words[0] in ("(", ")", "cd", "pushd", "popd")

    def _program(self, name: str, args: list[str], command: Simple, depth: int) -> None:
        here = self.variables["PWD"]
        if name in _SHELLS and depth < _DEEPEST_SCRIPT:
            inline = any(re.fullmatch(r"-[a-z]*c[a-z]*", arg[:9]) for arg in args)
            for script in _operands(args, ("-o",))[:1] if inline else command.here_documents:
                self.run(script, depth + 1)
        elif name == "git":
            self._git(args)
        elif name == "agentmem":
            self.effects.agentmem.append((args, here))
        elif re.fullmatch(r"python[\d.]*|py|uv|pipx", name) and "agentmem" in args[:4]:
            self.effects.agentmem.append((args[args.index("agentmem") + 1 :], here))
        elif written := self._written(name, args):
            self._note(self.effects.writes, written)
        elif name in _READERS:
            self._note(self.effects.reads, _operands(args))
        self.variables["PWD"] = here

    def _git(self, args: list[str]) -> None:
        while len(args) > 1 and args[0] in ("-C", "-c"):
            if args[0] == "-C":
                self.variables["PWD"] = self._path(args[1])[:4096]
            args = args[2:]
        if args[:1] in (["rm"], ["mv"]) and not {"--cached", "-n", "--dry-run"} & set(args):
            self._note(self.effects.writes, self._written(args[0], args[1:]))

    def _written(self, name: str, args: list[str]) -> list[str]:
        if name in _CHANGERS:
            return _operands(args, _CHANGERS[name])
        if name in _CHANGES_FIRST:
            return _operands(args, ("-Value", "-Encoding", "-ItemType"))[:1]
        if name in _MOVERS or name in _COPIERS:
            return self._transferred(args, moves=name in _MOVERS)
        if name in ("sed", "gsed", "perl"):
            return _edited_in_place(args)
        if name == "dd":
            return [arg[3:] for arg in args if arg.startswith("of=")]
        if name in ("sort", "curl", "wget"):
            return _values(args, ("-O" if name == "wget" else "-o", "--output"))
        return []

    def _transferred(self, args: list[str], *, moves: bool) -> list[str]:
        into = ("-t", "--target-directory")
        sources = [*_operands(args, (*into, "-m", "-S", "--exclude")), *_values(args, into)]
        if len(sources) < 2:
            return []
        target = sources.pop()
        written = [target]
        if os.path.isdir(self._path(target)) or target.endswith("/"):
            names = (os.path.basename(p.rstrip("/")) for p in self._expand(sources))
            written = [os.path.join(target, name) for name in names]
        return [*written, *sources] if moves else written

    def _note(self, paths: list[str], words: Iterable[str]) -> None:
        paths.extend(islice(self._expand(words), max(0, _MOST_PATHS - len(paths))))

    def _expand(self, words: Iterable[str]) -> Iterable[str]:
        for word in words:
            if not 0 < len(word) <= 4096 or word.startswith("/dev/") or "\0" in word:
                continue
            yield self._path(word)
            if "*" in word or "?" in word or "[" in word or "{" in word:
                yield from map(self._path, self._matches(word))

    def _matches(self, pattern: str) -> Iterable[str]:
        from glob import iglob

        for choice in alternatives(pattern):
            yield choice
            if choice.count("*") < 6:  # more would walk the whole disk
                yield from iglob(choice, root_dir=self.variables["PWD"])

    def _path(self, word: str) -> str:
        return absolute(self.host, word, self.variables["PWD"])


def _name(program: str) -> str:
    return re.split(r"[/\\]", program[-200:])[-1].lower().removesuffix(".exe")


def _operands(args: list[str], take_values: tuple[str, ...] = ()) -> list[str]:
    operands: list[str] = []
    words = iter(args)
    for word in words:
        if word == "--":
            operands.extend(words)
        elif word in take_values:
            next(words, None)
        elif not word.startswith("-"):
            operands.append(word)
    return operands


def _values(args: list[str], options: tuple[str, ...]) -> list[str]:
    joined = [arg.partition("=")[2] for arg in args if arg.partition("=")[0] in options]
    apart = [value for option, value in pairwise(args) if option in options]
    return [value for value in (*joined, *apart) if value]


def _edited_in_place(args: list[str]) -> list[str]:
    if not any(re.match(r"--in-place|-[nErszupla0w]{0,9}i", arg) for arg in args):
        return []
    scripts = tuple(a for a in args if re.fullmatch(r"-[a-zE]{0,5}[ef]|--expression|--file", a))
    given = scripts or any(arg.startswith(("--expression=", "--file=")) for arg in args)
    files = [operand for operand in _operands(args, scripts[:20]) if operand]  # BSD: -i ''
    return files if given else files[1:]
