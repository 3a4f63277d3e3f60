"""Find the files and commands in a hook payload. Any field may be missing or of another type."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from agentmem.adapters.events import Event, Moment
from agentmem.base.jsondata import dig_list, text

Payload = Mapping[str, Any]

_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


class Tools(NamedTuple):
    """An agent's tool names, and the arguments that matter. The first of each is the usual one."""

    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    shell: tuple[str, ...] = ()
    path_keys: tuple[str, ...] = ("file_path",)
    command_key: str = "command"
    workdir_key: str = "workdir"

    def watched(self, moment: Moment) -> tuple[str, ...]:
        """Return the tools whose calls matter at this hook event."""
        changing = self.write + self.shell
        return {"pre-tool": changing, "post-tool": self.read + changing}.get(moment, ())

    def describe(self, event: Event, name: str, arguments: object) -> Event | None:
        """Return `event` with the files or command of a tool call, or None for an unlisted tool."""
        if name in self.shell:
            return event._replace(
                command=text(arguments, self.command_key),
                workdir=_join_if_relative(
                    event.workdir or event.folder, text(arguments, self.workdir_key)
                )
                or event.workdir,
            )
        if name in self.read:
            return event._replace(reads=tuple(self._paths(arguments)))
        if name in self.write:
            paths = [*self._paths(arguments)] or _patch_paths(arguments)
            return event._replace(writes=tuple(dict.fromkeys(paths)))
        return None

    def _paths(self, arguments: object) -> Iterator[str]:
        for edit in dig_list(arguments, "replacements") or [arguments]:
            yield from (path for key in self.path_keys if (path := text(edit, key)))


def holds(folder: str, path: str) -> bool:
    """Return whether `path` is `folder` or below it, comparing POSIX or Windows paths as text."""
    return _as_folder(path).startswith(_as_folder(folder))


def root_holding(roots: list[str], *paths: str) -> str:
    """Return the innermost of `roots` that contains one of `paths`, or else the first root."""
    for path in paths:
        holding = [root for root in roots if holds(root, path)]
        if holding:
            return max(holding, key=len)
    return roots[0] if roots else ""


def _as_folder(path: str) -> str:
    path = path.replace("\\", "/").rstrip("/") + "/"
    return path.lower() if path[1:2] == ":" else path


def _join_if_relative(folder: str, path: str) -> str:
    absolute = path.startswith(("/", "\\")) or path[1:2] == ":"
    return f"{folder}/{path}" if folder and path and not absolute else path


def _patch_paths(arguments: object) -> list[str]:
    """Return the files that a patch names. Agents differ on which argument holds the patch."""
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    lines = (line for value in values if isinstance(value, str) for line in value.split("\n"))
    headers = (line for line in lines if line.lstrip().startswith(_PATCH_HEADERS))
    return [path for line in headers if (path := line.partition(":")[2].strip())]
