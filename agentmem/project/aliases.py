"""The files in the store's `_aliases` folder, which map a remote to the ids of its memories."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from agentmem.base.files import make_private_dir, write_atomically
from agentmem.base.host import Host
from agentmem.project.ids import has_memories, is_id, make_id
from agentmem.project.remotes import Remote

FOLDER = "_aliases"
# Beside a remote's alias: the further ids under which its clones have memories, one to a line.
MORE_IDS_SUFFIX = ".also"


def plain_id(remote: Remote) -> str:
    """Return the id of a remote that has no alias."""
    return make_id(remote.name, str(remote))


def successor_id(earlier_id: str, remote: Remote) -> str:
    """Return the id of a project that has moved to `remote`. Every machine derives the same."""
    return make_id(remote.name, f"{remote} after {earlier_id}")


def id_of_remote(host: Host, remote: Remote) -> str:
    """Return the id that new clones of `remote` get."""
    alias = _alias_path(host, remote)
    return next(iter(_read_ids(alias)), alias.name)


def ids_of_remotes(host: Host, remotes: Sequence[Remote]) -> list[str]:
    """Return the ids under which clones of these remotes have a folder of memories."""
    listed = []
    for remote in remotes:
        listed += [id_of_remote(host, remote), *_read_ids(_more_ids_path(host, remote))]
    ids = [each for each in dict.fromkeys(listed) if has_memories(host, each)]
    # Sync lists every id that a remote has had, also one that its clones have left.
    return [each for each in ids if not any(successor_id(each, r) in ids for r in remotes)]


def is_aliased_by_another(host: Host, project_id: str, remote: Remote) -> bool:
    """Whether a remote of another name has an alias to this id."""
    slug = plain_id(remote).rpartition("-")[0]
    return any(
        is_id(path.name) and path.name.rpartition("-")[0] != slug and project_id in _read_ids(path)
        for path in _alias_path(host, remote).parent.glob("*")
    )


def set_alias(host: Host, remote: Remote, project_id: str) -> None:
    """Make this the id that new clones of `remote` get."""
    write_lines(_alias_path(host, remote), [project_id])


def add_ids(host: Host, remote: Remote, ids: Iterable[str]) -> None:
    """Let every clone of `remote` read the memories under these ids as well."""
    path = _more_ids_path(host, remote)
    write_lines(path, sorted({*ids, *_read_ids(path)}))


def withdraw(host: Host, remote: Remote, project_id: str) -> None:
    """Remove this id from the aliases of `remote`."""
    for path in (_alias_path(host, remote), _more_ids_path(host, remote)):
        ids = _read_ids(path)
        if ids == [project_id]:
            path.unlink(missing_ok=True)
        elif project_id in ids:
            write_lines(path, [each for each in ids if each != project_id])


def _alias_path(host: Host, remote: Remote) -> Path:
    return host.store_dir / FOLDER / plain_id(remote)


def _more_ids_path(host: Host, remote: Remote) -> Path:
    return _alias_path(host, remote).with_suffix(MORE_IDS_SUFFIX)


def _read_ids(path: Path) -> list[str]:
    try:
        return list(filter(is_id, path.read_text("ascii").split()))
    except (OSError, ValueError):
        return []


def write_lines(path: Path, lines: Iterable[str]) -> None:
    make_private_dir(path.parent)
    write_atomically(path, "".join(f"{line}\n" for line in lines).encode())
