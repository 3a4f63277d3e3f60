"""Which project a folder belongs to, and the id that its private memories are kept under."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentmem.base.files import make_private_dir, write_atomically
from agentmem.base.host import Host
from agentmem.base.text import short_hash
from agentmem.project.checkout import Checkout, checkout_at, find_checkout
from agentmem.project.remotes import Remote

MARKERS = (".agentmem", "package.json", "pyproject.toml", "Cargo.toml", "go.mod")
_ID_FILE = "agentmem-id"
# In a store folder that is named after a path: the inode of the repository that it belongs to.
_OWNER_FILE = ".claimed-by"
# Beside a remote's alias: the further ids under which its clones have memories, one to a line.
_MORE_IDS_SUFFIX = ".also"


class Project(NamedTuple):
    """A folder that has memories of its own."""

    id: str
    root: Path
    checkout: Checkout | None = None
    remote: Remote | None = None
    # False for a folder with no sign of being a project.
    recognised: bool = True
    # The first of `other_ids`.
    other_id: str | None = None
    # The machine on which to ask git for the branch.
    host: Host | None = None
    # The ids under which other clones, or other spellings of its remote, have memories.
    other_ids: tuple[str, ...] = ()
    # `remote`, and its spellings before an ssh alias or an `insteadOf` rule is applied.
    spellings: tuple[Remote, ...] = ()
    # Every spelling of every remote. A fork has its upstream's here.
    remotes: tuple[Remote, ...] = ()

    @property
    def ids(self) -> tuple[str, ...]:
        """Every id that it has memories under. New ones are saved under the first."""
        return tuple(dict.fromkeys(filter(None, (self.id, self.other_id, *self.other_ids))))

    @property
    def name(self) -> str:
        return self.remote.name if self.remote else self.root.name or str(self.root)

    @property
    def branch(self) -> str:
        """The branch; for a detached HEAD, a name for the worktree."""
        if self.checkout is None:
            return ""
        return self.checkout.branch(self.host) or f"(detached in {self.root.name})"


def find_project(host: Host) -> Project:
    """Find the project of --project, AGENTMEM_PROJECT_ROOT or the current folder."""
    pinned = host.path_from("AGENTMEM_PROJECT_ROOT")
    project = project_at(host, host.project or pinned or host.cwd)
    if pinned and not host.project and project.checkout is None:
        return _folder_project(Path(os.path.realpath(pinned)), recognised=True)
    return project


def project_at(host: Host, folder: Path) -> Project:
    """Find the project that `folder` belongs to. Nothing is written to it or to the store."""
    start, home = Path(os.path.realpath(folder)), Path(os.path.realpath(host.home))
    checkout = find_checkout(start)
    # A dotfiles repository in the home folder must not become the project of every folder below it.
    if checkout and not home.is_relative_to(checkout.root):
        return _from_checkout(host, checkout)
    for candidate in (start, *start.parents):
        if home.is_relative_to(candidate):
            break
        if any(os.path.exists(candidate / marker) for marker in MARKERS):
            return _folder_project(candidate, recognised=True)
    return _folder_project(start, recognised=False)


def is_no_project(host: Host, project: Project) -> bool:
    """Whether this is no project at all: the home folder, `/`, or a folder of repositories."""
    if project.recognised:
        return False
    if project.root.parent == project.root or host.home.resolve().is_relative_to(project.root):
        return True
    with suppress(OSError):
        return sum(1 for child in project.root.iterdir() if checkout_at(child)) > 1
    return True


def record_identity(host: Host, project: Project) -> None:
    """Record the id of a project that has memories, so that it survives a move or a new remote."""
    if project.checkout is None or not (host.store_dir / project.id).is_dir():
        return
    if host.has_scratch_store:  # doctor's markers must leave no trace in the repository
        return
    if _is_recorded(host, project.checkout, project):
        return
    # This also caches the answer, in case there was no cache folder before.
    if not project.checkout.knows_remotes(host):  # the id may be that of an ssh alias
        return
    with suppress(OSError):  # a read-only checkout keeps its derived id
        _record_id(host, project.checkout, project.id)
    with suppress(OSError):
        for remote in project.spellings:
            _record_alias(host, remote, project.id)
        if project.other_ids:
            _record_more_ids(host, project)


def _is_recorded(host: Host, checkout: Checkout, project: Project) -> bool:
    """Whether the repository has its id, and each spelling of its remote leads to memories."""
    if project.other_ids or _read_id(checkout.common_dir / _ID_FILE) is None:
        return False
    return all(_has_memories(host, _id_of_remote(host, each)) for each in project.spellings)


def _record_id(host: Host, checkout: Checkout, project_id: str) -> None:
    """Write the id into the repository's `.git`, unless one is there."""
    if _read_id(checkout.common_dir / _ID_FILE) is None:
        write_atomically(checkout.common_dir / _ID_FILE, f"{project_id}\n".encode())
        if project_id == _id_of_path(host, checkout):
            write_atomically(host.store_dir / project_id / _OWNER_FILE, _inode_line(checkout))


def _record_alias(host: Host, remote: Remote, project_id: str) -> None:
    """Point a remote that has no memories yet at this id, so that later clones find these."""
    if not (host.store_dir / _id_of_remote(host, remote)).is_dir():
        alias = _alias_path(host, remote)
        make_private_dir(alias.parent)
        write_atomically(alias, f"{project_id}\n".encode())


def _record_more_ids(host: Host, project: Project) -> None:
    """Let every clone of the remote find the memories that this one has under several ids."""
    ids = _ids_of_remotes(host, project.spellings)
    # An id that came from another remote stays with this clone, which may be a copied template.
    if (host.store_dir / project.id / _OWNER_FILE).exists():
        ids.append(project.id)
    for remote in project.spellings:
        if set(ids) - set(_ids_of_remotes(host, [remote])):
            path = _alias_path(host, remote).with_suffix(_MORE_IDS_SUFFIX)
            make_private_dir(path.parent)
            lines = sorted({*ids, *_read_ids(path)})
            write_atomically(path, "".join(f"{each}\n" for each in lines).encode())


def has_memories_of(host: Host, remote: Remote) -> bool:
    """Whether a clone of `remote` has a folder of memories in the store."""
    return bool(_ids_of_remotes(host, [remote]))


def make_id(name: str, identity: str) -> str:
    """Make a folder name from a readable `name` and a hash of `identity`."""
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "project"
    return f"{slug}-{short_hash(identity)}"


def is_id(text: str) -> bool:
    return re.fullmatch(r"[a-z0-9][a-z0-9-]*-[0-9a-f]{12}", text) is not None


def _folder_project(root: Path, *, recognised: bool) -> Project:
    return Project(make_id(root.name, os.path.normcase(root)), root, recognised=recognised)


def _from_checkout(host: Host, checkout: Checkout) -> Project:
    own = _read_id(checkout.common_dir / _ID_FILE)
    remotes = checkout.remotes(host)
    if not remotes:
        return Project(own or _id_of_path(host, checkout), checkout.root, checkout, host=host)

    # Git lists the remote that it cloned from first, whatever its name.
    spellings = remotes.get("origin") or remotes.get("upstream") or next(iter(remotes.values()))
    shared = _ids_of_remotes(host, spellings)
    if own is None:  # it may have had memories before it had a remote
        earlier = _id_of_path(host, checkout)
        known = [earlier] if _has_memories(host, earlier) else shared
        own = known[0] if known else _id_of_remote(host, spellings[0])
    others = tuple(each for each in shared if each != own)
    return Project(
        own,
        checkout.root,
        checkout,
        spellings[0],
        other_id=others[0] if others else None,
        host=host,
        other_ids=others,
        spellings=tuple(spellings),
        remotes=tuple(each for addresses in remotes.values() for each in addresses),
    )


def _ids_of_remotes(host: Host, remotes: Sequence[Remote]) -> list[str]:
    """Return the ids under which clones of these remotes have a folder of memories."""
    ids = []
    for remote in remotes:
        alias = _alias_path(host, remote)
        ids += [_read_id(alias) or alias.name, *_read_ids(alias.with_suffix(_MORE_IDS_SUFFIX))]
    return [each for each in dict.fromkeys(ids) if _has_memories(host, each)]


def _has_memories(host: Host, project_id: str) -> bool:
    # Path.is_dir raises if the store cannot be read, and the team's guards must hold even then.
    return os.path.isdir(host.store_dir / project_id)


def _id_of_remote(host: Host, remote: Remote) -> str:
    """Return the id that new clones of `remote` get."""
    alias = _alias_path(host, remote)
    return _read_id(alias) or alias.name


def _alias_path(host: Host, remote: Remote) -> Path:
    return host.store_dir / "_aliases" / make_id(remote.name, str(remote))


def _id_of_path(host: Host, checkout: Checkout) -> str:
    """Derive an id from the checkout's path.

    A repository that moved away keeps this path's id, so the next one here gets another.
    """
    root = Path(os.path.realpath(checkout.main_root))
    plain = _folder_project(root, recognised=True).id
    with suppress(OSError):
        if (host.store_dir / plain / _OWNER_FILE).read_bytes() != _inode_line(checkout):
            return make_id(root.name, f"{root} {_inode_line(checkout)!r}")
    return plain


def _inode_line(checkout: Checkout) -> bytes:
    return f"{checkout.main_root.stat().st_ino}\n".encode()


def _read_id(path: Path) -> str | None:
    return next(iter(_read_ids(path)), None)


def _read_ids(path: Path) -> list[str]:
    try:
        return list(filter(is_id, path.read_text("ascii").split()))
    except (OSError, ValueError):
        return []
