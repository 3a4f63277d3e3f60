"""Checks the arguments of API calls, for callers who use no type checker."""

import os
from collections.abc import Iterable, Mapping, Sequence
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from agentmem.base.errors import Invalid, did_you_mean
from agentmem.base.text import one_line
from agentmem.store.memory import Memory

StrPath = str | os.PathLike[str]
# A memory, its id, the start of its id, or its id without the date.
MemoryRef = str | Memory


def checked_keywords(given: Mapping[str, Any], declared: type) -> dict[str, Any]:
    """Check `**keywords` against the TypedDict that declares them.

    None counts as left out, unless the keyword's type includes it.
    """
    hints = get_type_hints(declared)
    checked = {}
    for name, value in given.items():
        if name not in hints:
            hint = did_you_mean(name, hints) or "See the method's help for its keywords."
            raise TypeError(f"unexpected keyword argument {name!r}. {hint}")
        if value is not None or NoneType in get_args(hints[name]):
            checked[name] = checked_value(name, value, hints[name])
    return checked


def checked_value(name: str, value: Any, hint: Any) -> Any:
    """Return `value` if it has the type `hint`. For a sequence, any iterable becomes a list."""
    origin = get_origin(hint)
    if origin is Sequence:
        (item_hint,) = get_args(hint)
        return [checked_value(f"each of {name}", item, item_hint) for item in _items(name, value)]
    options = get_args(hint) if origin is UnionType else (hint,)
    classes = tuple(get_origin(option) or option for option in options)
    if not isinstance(value, classes):
        expected = " or ".join(each.__name__ for each in classes if each is not NoneType)
        raise TypeError(f"{name} must be {expected}, not {type(value).__name__}")
    return value


def checked_text(name: str, value: str) -> str:
    checked_value(name, value, str)
    return value


def checked_paths(files: Iterable[StrPath]) -> list[str]:
    return [os.fspath(path) for path in checked_value("files", files, Sequence[StrPath])]


def checked_ref(memory: MemoryRef) -> str:
    """Return the text by which the store finds a memory. Two scopes can hold the same id."""
    if isinstance(memory, Memory):
        return f"{memory.scope}:{memory.id}"
    return checked_text("an id", memory)


def check_counts(**counts: int | None) -> None:
    for name, value in counts.items():
        if value is not None and checked_value(name, value, int) < 0:
            raise Invalid(f"{name} is {value}", "Give a whole number, 0 or more.")


def check_choice(name: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise Invalid(
            f"there is no {name} {one_line(value, 40)!r}", f"Use one of: {', '.join(choices)}."
        )


def _items(name: str, value: object) -> Iterable[object]:
    # A string is iterable too, and would be saved letter by letter.
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise TypeError(f"{name} must be a list, not {type(value).__name__}. Write {name}=[...]")
    return value
