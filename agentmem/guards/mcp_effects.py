"""Work out what another MCP server's tool does to files, from its name and its arguments.

Nothing else is known of such a tool. What this misses is reported after the call.
"""

import os
import re
from collections.abc import Callable

from agentmem.adapters.edits import edits_in, paths_in
from agentmem.adapters.events import Event

_VERBS = {
    **dict.fromkeys(
        """write edit create replace insert append prepend patch update modify save overwrite put
        apply""".split(),
        "write",
    ),
    **dict.fromkeys("delete remove rm unlink trash move mv rename".split(), "remove"),
    **dict.fromkeys(("copy", "cp"), "copy"),
    **dict.fromkeys(("read", "view", "cat"), "read"),
    **dict.fromkeys("get list search find check preview show diff".split(), "other"),
}
_SEARCHES = ("search", "find")
# With one of these, a tool that gets or searches shows a file's text, and not just facts about it.
_CONTENT = frozenset(("content", "contents", "text", "lines"))
# The names of arguments, in lower case and without `_` or `-`.
_PATH = r"(absolute|relative|source|src|old|from)?(file|path|filepath|filename)s?|pathinproject"
_SOURCE = rf"{_PATH}|source|src|from|uri"
_TARGET = r"(destination|dest|dst|target|new|to|output)(file|path|filepath)?"
# Other names for the two texts of a replacement.
_TEXTS = {
    "old_string": r"(search|find|old)(text|string)?",
    "new_string": r"(replace|replacement|new)(text|string|with)?",
}
# With one of these, a path is in a repository, a bucket or a machine elsewhere.
_ELSEWHERE = r"owner|repo|repository|projectid|bucket(name)?|host(name)?|container(id)?|sandboxid"


def with_files(event: Event, absolute: Callable[[str], str]) -> Event:
    """Return the event with the files that its MCP tool reads and writes."""
    arguments = event.arguments if isinstance(event.arguments, dict) else {}

    def keys(pattern: str) -> list[str]:
        return [key for key in arguments if re.fullmatch(pattern, re.sub("[_-]", "", key.lower()))]

    if keys(_ELSEWHERE) or any(arguments[key] is True for key in keys("dryrun")):
        return event
    sources, targets = (tuple(paths_in(arguments, keys(each))) for each in (_SOURCE, _TARGET))
    action = _action(event.tool)
    if action == "read":
        return event._replace(reads=sources)
    if action == "remove":
        return event._replace(writes=sources + targets)
    if action == "copy":
        edits = edits_in(arguments, keys(_TARGET))
        event = event._replace(reads=sources)
    elif action == "write":
        names = {key: name for name, pattern in _TEXTS.items() for key in keys(pattern)}
        renamed = {names.get(key, key): value for key, value in arguments.items()}
        edits = edits_in(renamed, keys(rf"{_PATH}|uri|(target|output)(file|path)"))
    else:
        return event
    # A folder is only where such a tool works.
    edits = [edit for edit in edits if not os.path.isdir(absolute(edit.path))]
    return event._replace(
        writes=tuple(dict.fromkeys(edit.path for edit in edits)),
        edits=tuple(edit for edit in edits if edit.added),
    )


def _action(tool: str) -> str:
    """Return what the verbs in a tool's name say that it does."""
    name = re.split(r"__|[/:]", tool[-200:])[-1]
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+", name)]
    actions = [_VERBS[verb] for verb in _verbs(words)]
    shows_text = _CONTENT.intersection(words) or words[-2:] == ["get", "file"]
    otherwise = "read" if "read" in actions or (actions and shows_text) else "other"
    action = next((each for each in actions if each not in ("read", "other")), otherwise)
    is_about_a_symbol = action == "remove" and "symbol" in words
    makes_a_folder = action == "write" and {"directory", "dir", "folder"}.intersection(words)
    return "write" if is_about_a_symbol else "other" if makes_a_folder else action


def _verbs(words: list[str]) -> list[str]:
    """Return the first verb and those joined to it. Any other is a noun: `get_update_info`."""
    verbs: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        is_joined = before in ("and", "or", "then") or (word == "replace" and before in _SEARCHES)
        if word in _VERBS and (is_joined or not verbs):
            verbs.append(word)
    return verbs
