"""The keys that say when a memory applies and what it guards: their valid values, and in words."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from itertools import filterfalse

from agentmem.base.errors import Invalid
from agentmem.base.limits import PATTERN
from agentmem.base.text import one_line, printable
from agentmem.store.memory import Memory
from agentmem.store.tool_patterns import clean_tool
from agentmem.store.values import clean_entry, is_in_home, split_anchor


def clean_item(key: str, item: str) -> str:
    """Normalise one value of a key, or raise Invalid. A blank value becomes empty."""
    if not item.strip():
        return ""
    PATTERN.check(len(item), f"a value of `{key}`", "Shorten it.")
    return _CLEANERS[key](item)


def rules_in_words(memory: Memory, join: Callable[[Sequence[str]], str] = ", ".join) -> list[str]:
    """Describe what a guard does, in one phrase for each kind. `join` formats a list of values."""
    if not memory.guard:
        return []
    verb = "do not" if memory.guard == "block" else "ask before you"
    scope = f" in {join(memory.within)}" if memory.within else ""
    stopped = {
        "edit {}": memory.files,
        "run {}": memory.commands,
        "add the text {}": memory.text,
        "read {}": memory.reads,
        "call {}": memory.tools,
    }
    phrases = [
        f"{verb} {action.format(join(values))}{scope if 'text' in action else ''}"
        for action, values in stopped.items()
        if values
    ]
    if memory.requires:
        phrases.append(f"after an edit{scope}, {join([memory.requires])} must pass")
    if memory.except_:
        phrases.append(f"let {join(memory.except_)} through")
    return phrases


def keys_without_effect(memory: Memory) -> Iterator[str]:
    """Yield a warning for each key that is set but does nothing."""
    needs_guard = {
        "text": memory.text,
        "reads": memory.reads,
        "tools": memory.tools,
        "requires": memory.requires,
        "except": memory.except_,
    }
    for key, value in needs_guard.items():
        if value and not memory.guard:
            yield f"`{key}` has no effect without `guard` (--guard block, or --guard warn)"
    if memory.within and not (memory.text or memory.requires):
        yield "`within` has no effect without `text` or `requires`"


def without_home_entries(memory: Memory) -> Memory:
    """Return the memory with only those of its `files` and `reads` that are in the project."""
    if not any(map(is_in_home, memory.files + memory.reads)):  # a hook asks for every guard
        return memory
    return memory._replace(
        files=tuple(filterfalse(is_in_home, memory.files)),
        reads=tuple(filterfalse(is_in_home, memory.reads)),
    )


def looks_like_a_command(entry: str) -> bool:
    """Whether an entry of `files` reads like `npm install`, and not like `my notes.md`."""
    words = entry.split()
    if len(words) < 2 or not re.fullmatch(r"[a-z][\w.+-]{0,40}", words[0]):
        return False
    has_flag = any(re.match(r"--?\w", word) for word in words)
    return has_flag or not re.search(r"\w\.\w{1,5}$|[/*]", entry)


def _single_line(item: str) -> str:
    if "\n" in item or printable(item) != item:
        raise Invalid(
            f"{one_line(item, 80)!r} holds a line break or a control character",
            "Give each value on one line.",
        )
    return item


def _command_pattern(item: str) -> str:
    pattern = _single_line(item.strip())
    lexer = shlex.shlex(pattern, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:
        raise Invalid(f"{one_line(pattern, 80)!r} has an unclosed quote", "Close it.") from None
    is_operator = (word and not word.strip(lexer.punctuation_chars) for word in words)
    if not words[0] or words[0].startswith("-") or any(is_operator):
        raise Invalid(
            f"{one_line(pattern, 80)!r} is not a command pattern",
            "Name one program, then its operands and flags, such as `git push --force`. "
            "It is found inside pipelines and lists too.",
        )
    return pattern


def _text_pattern(item: str) -> str:
    if not item.replace("*", "").strip():
        raise Invalid(f"the text {item!r} would match every edit", "Guard `files` instead.")
    return _single_line(item)


def _path(item: str, *, allow_home: bool = False) -> str:
    return split_anchor(clean_entry(item, allow_home=allow_home))[0]


_CLEANERS: dict[str, Callable[[str], str]] = {
    "when": one_line,
    "commands": _command_pattern,
    "except": _command_pattern,
    "text": _text_pattern,
    "reads": lambda item: _path(item, allow_home=True),
    "tools": clean_tool,
    "within": _path,
    "requires": lambda item: _single_line(item.strip()),
}
