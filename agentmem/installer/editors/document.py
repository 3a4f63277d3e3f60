"""A config file being edited. Each edit is parsed again, and nothing else may differ."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import Any, cast

from agentmem.base.errors import Invalid, Refused, TooLarge
from agentmem.installer.editors.lines import line_end, line_start, position
from agentmem.installer.editors.syntax import KeyPath, Syntax, Unparsable

MISSING: Any = object()

# Common causes that a parser's own words do not point to.
_HINTS = {
    r"^(<{7}|={7}|>{7})": "Resolve the merge conflict",
    r"^```": "Delete the Markdown code fence",
    r"[\xa0\u200b\u202f\ufeff]": "Retype that line: it has an invisible or no-break space",
    r"[“”]": "Replace the curly quotes with straight ones",
    r"[\x00-\x08\x1b]": "Retype that line: it has a control character",
}


class ConfigDocument:
    """A JSONC, TOML or YAML file, read and edited by key path.

    `name` is the file as errors show it. Naming the one top-level `section` to work in saves memory
    on a large file.
    """

    def __init__(self, name: str, syntax: str, text: str, section: str | None = None) -> None:
        self.name = name
        self.text = text
        self._section = section
        # Loaded on demand: the YAML and TOML libraries are slow to import.
        self._syntax = cast(Syntax, import_module(f"{__package__}.{syntax}"))
        try:
            self._data = self._syntax.load(text, section)
        except Unparsable as error:
            cause = f"{name}, {position(text, error.offset)}: {error}"
            raise Invalid(cause, _hint(text, error.offset), code="unparsable") from None
        except TooLarge as error:
            raise TooLarge(error.cause.replace("the file", name), error.hint) from None

    def get(self, path: KeyPath) -> Any:
        """The value at `path`, or MISSING. A value of the wrong kind on the way is an error."""
        value = self._data
        for depth, key in enumerate(path):
            if value is None or value is MISSING:
                return MISSING
            self._expect(path[:depth], value, list if isinstance(key, int) else dict)
            value = _child(value, key)
        return value

    def table(self, path: KeyPath = ()) -> dict[str, Any]:
        """The table at `path`; empty if there is none."""
        return dict(self._container(path, dict))

    def get_list(self, path: KeyPath) -> list[Any]:
        return list(self._container(path, list))

    def put(self, path: KeyPath, value: Any) -> None:
        """Set a value, making the tables above it. The index after a list's last appends."""
        while path and self.get(path[:-1]) in (None, MISSING):
            path, value = path[:-1], [value] if isinstance(path[-1], int) else {path[-1]: value}
        old = self.get(path)
        if old is None and self.source_text(path) and value and isinstance(value, dict | list):
            # Member by member, so that what replaces a `null` is laid out like its neighbours.
            self._edit(path, type(value)(), self._syntax.replace)
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                self.put((*path, key), item)
        elif old is MISSING or (old is None and not path):
            self._edit(path, value, self._syntax.add)
        else:
            self._edit(path, value, self._syntax.replace)

    def remove(self, path: KeyPath) -> None:
        self._edit(path, MISSING, lambda text, path, _: self._syntax.remove(text, path))

    def source_text(self, path: KeyPath) -> str:
        """Return the source text of the value at `path`; empty if it is not in one piece."""
        start, end = self._syntax.span(self.text, path) or (0, 0)
        return self.text[start:end]

    def replace_source_text(self, path: KeyPath, new: str) -> None:
        """Replace the source text of an empty table or list, for example with `null`."""
        if place := self._syntax.span(self.text, path):
            self._edit(path, None, lambda text, *_: text[: place[0]] + new + text[place[1] :])

    def _edit(self, path: KeyPath, value: Any, edit: Callable[[str, KeyPath, Any], str]) -> None:
        try:
            text = edit(self.text, path, value)
            data = self._syntax.load(text, self._section)
            # A removal can uncover an earlier duplicate key. The caller sees it, and decides.
            uncovered = value is MISSING and bool(path) and isinstance(path[-1], str)
            got = _with(data, path, MISSING) if uncovered else data
            as_intended = _pruned(got, path) == _pruned(_with(self._data, path, value), path)
        except (Unparsable, LookupError, TypeError):
            as_intended = False
        if not as_intended or (text == self.text and value is MISSING and path):
            raise Refused(
                f"{self.name}: {_dotted(path)} cannot be edited without changing something else",
                "Make the change by hand.",
                code="uneditable",
            )
        self.text, self._data = text, data

    def _container(self, path: KeyPath, kind: type) -> Any:
        value = self.get(path)
        if value is None or value is MISSING:
            return ()
        self._expect(path, value, kind)
        return value

    def _expect(self, path: KeyPath, value: Any, kind: type) -> None:
        if not isinstance(value, kind):
            place = self._syntax.span(self.text, path)
            where = f", {position(self.text, place[0])}" if place else ""
            wanted = "a list" if kind is list else "an object"
            raise Invalid(
                f"{self.name}{where}: {_dotted(path)} must be {wanted}",
                "Correct that value, then try again.",
                code="unparsable",
            )


def is_vacant(value: Any) -> bool:
    """Whether the value is null, an empty table or an empty list."""
    return value is None or value == {} or value == []


def _hint(text: str, at: int) -> str:
    line = text[line_start(text, at) : line_end(text, at)]
    steps = (step for pattern, step in _HINTS.items() if re.search(pattern, line))
    return f"{next(steps, 'Correct that line')}, then try again."


def _dotted(path: KeyPath) -> str:
    return ".".join(map(str, path)) or "the top level"


def _child(data: Any, key: str | int) -> Any:
    if isinstance(data, dict):
        return data.get(key, MISSING)
    in_range = isinstance(data, list) and isinstance(key, int) and key < len(data)
    return data[key] if in_range else MISSING


def _with(data: Any, path: KeyPath, value: Any) -> Any:
    """A copy of `data` with `value` at `path`, or without that member if `value` is MISSING."""
    if not path:
        return value
    key = path[0]
    if not isinstance(data, dict | list):
        return data
    child = _with(_child(data, key), path[1:], value)
    if isinstance(data, list) and isinstance(key, int):
        return [*data[:key], *([] if child is MISSING else [child]), *data[key + 1 :]]
    return {k: v for k, v in {**dict(data), key: child}.items() if v is not MISSING}


def _pruned(data: Any, path: KeyPath) -> Any:
    """Return the data with the empty tables on `path` removed: `{"a": {"b": {}}}` gives `{}`.

    TOML and YAML drop a table along with its last member.
    """
    if path and (child := _child(data, path[0])) is not MISSING:
        child = _pruned(child, path[1:])
        if isinstance(data, dict) or child is not MISSING:
            data = _with(data, path[:1], child)
    return MISSING if is_vacant(data) else data
