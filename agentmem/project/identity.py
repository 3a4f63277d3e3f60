"""Which project a folder belongs to, and the id that its private memories are kept under."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentmem.base.files import write_atomically
from agentmem.base.host import Host
from agentmem.project import aliases
from agentmem.project.checkout import Checkout, checkout_at, find_checkout
from agentmem.project.id_record import IdRecord, read_record, write_record
from agentmem.project.ids import CLAIM_FILE, claim_of, has_memories, id_of_folder, id_of_path
from agentmem.project.parting import has_left_remote, settle
from agentmem.project.remotes import Remote

MARKERS = (".agentmem", "package.json", "pyproject.toml", "Cargo.toml", "go.mod")


class Project(NamedTuple):
    """A folder that has memories of its own."""

    id: str
    root: Path
    checkout: Checkout | None = None
    remote: Remote | None = None
    # False for a folder with no sign of being a project.
    recognised: bool = True
    # The machine on which to ask git for the branch.
    host: Host | None = None
    # The ids under which other clones, or other addresses of its remote, have memories.
    other_ids: tuple[str, ...] = ()
    # `remote`, and its addresses before an ssh alias or an `insteadOf` rule is applied.
    addresses: tuple[Remote, ...] = ()
    # Every address of every remote. A fork has its upstream's here.
    remotes: tuple[Remote, ...] = ()
    # The ids that it had before its remote changed or it was copied. Their folders are not read.
    former_ids: tuple[str, ...] = ()
    # The remotes that its record names, past and present. An exclusion of any of them holds.
    recorded_remotes: tuple[Remote, ...] = ()

    @property
    def ids(self) -> tuple[str, ...]:
        """Every id that it has memories under. New ones are saved under the first."""
        return tuple(dict.fromkeys(filter(None, (self.id, *self.other_ids))))

    @property
    def ids_past_and_present(self) -> tuple[str, ...]:
        return (*self.ids, *self.former_ids)

    @property
    def name(self) -> str:
        return self.remote.name if self.remote else self.root.name or str(self.root)

    @property
    def branch(self) -> str:
        """The branch; for a detached HEAD, a name for the worktree."""
        if self.checkout is None or self.host is None:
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
    """Find the project that `folder` belongs to.

    Nothing is written, unless its repository needs a new id: see `parting.py`.
    """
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
    checkout = project.checkout
    if checkout is None or not has_memories(host, project.id):
        return
    if host.has_scratch_store:  # doctor's markers must leave no trace in the repository
        return
    record = read_record(checkout)
    if record and record.id != project.id:  # it has parted since `project` was found
        return
    # This also caches the answer, in case there was no cache folder before.
    is_certain = checkout.knows_remotes(host)
    remotes = _addresses(checkout.remotes(host))
    with suppress(OSError):  # a read-only checkout keeps its derived id
        if record and has_left_remote(record, remotes):
            if not record.overstayed:
                write_record(checkout, record._replace(overstayed=True))
            return
        if is_certain:  # or the id may be that of an ssh alias
            _record_id(host, checkout, project, record)
    if is_certain:
        with suppress(OSError):
            _record_aliases(host, project)


def _record_id(host: Host, checkout: Checkout, project: Project, old: IdRecord | None) -> None:
    new = (old or IdRecord(project.id)).seen_at(checkout, project.addresses)
    if new != old:
        write_record(checkout, new)
    if old is None and project.id == id_of_path(host, checkout):
        write_atomically(host.store_dir / project.id / CLAIM_FILE, claim_of(checkout))


def _record_aliases(host: Host, project: Project) -> None:
    """Let later clones of the remote find this one's memories, under every id that they have."""
    for remote in project.addresses:
        if not has_memories(host, aliases.id_of_remote(host, remote)):
            aliases.set_alias(host, remote, project.id)
    if not project.other_ids:
        return
    ids = aliases.ids_of_remotes(host, project.addresses)
    # Memories that came from another remote stay with this clone, which may be a copied template.
    if not project.former_ids and (host.store_dir / project.id / CLAIM_FILE).exists():
        ids.append(project.id)
    for remote in project.addresses:
        if set(ids) - set(aliases.ids_of_remotes(host, [remote])):
            aliases.add_ids(host, remote, ids)


def _folder_project(root: Path, *, recognised: bool) -> Project:
    return Project(id_of_folder(root), root, recognised=recognised)


def _from_checkout(host: Host, checkout: Checkout) -> Project:
    remotes = checkout.remotes(host)
    addresses = _addresses(remotes)
    record = read_record(checkout) or IdRecord(_derived_id(host, checkout, addresses))
    record = settle(host, checkout, record, addresses)
    former = tuple(each.id for each in record.former)
    shared = aliases.ids_of_remotes(host, addresses)
    others = tuple(each for each in shared if each not in (record.id, *former))
    return Project(
        record.id,
        checkout.root,
        checkout,
        addresses[0] if addresses else None,
        host=host,
        other_ids=others,
        addresses=tuple(addresses),
        remotes=tuple(each for addresses in remotes.values() for each in addresses),
        former_ids=former,
        recorded_remotes=(*record.remotes, *(r for each in record.former for r in each.remotes)),
    )


def _addresses(remotes: dict[str, list[Remote]]) -> list[Remote]:
    """Return the addresses of the remote that identifies a repository, if it has one."""
    # Git lists the remote that it cloned from first, whatever its name.
    return remotes.get("origin") or remotes.get("upstream") or next(iter(remotes.values()), [])


def _derived_id(host: Host, checkout: Checkout, addresses: list[Remote]) -> str:
    """Return the id of a repository that has not recorded one."""
    of_path = id_of_path(host, checkout)
    if not addresses or has_memories(host, of_path):  # it had memories before it had a remote
        return of_path
    shared = aliases.ids_of_remotes(host, addresses)
    return shared[0] if shared else aliases.id_of_remote(host, addresses[0])


def is_about(document: Mapping[str, object], project: Project) -> bool:
    """Whether a backup or a report is of this project. Release 0.1.0 wrote only its name."""
    if "projectId" in document:
        return document["projectId"] in project.ids
    names = [project.root.name, *(remote.name for remote in project.addresses)]
    return document.get("project") in names
