"""Which project a folder belongs to, and the id that its private memories are kept under."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentmem.base.files import make_private_dir, write_atomically
from agentmem.base.host import Host
from agentmem.base.text import short_hash
from agentmem.project.checkout import Checkout, checkout_at, find_checkout
from agentmem.project.remotes import Remote, parse_remote

MARKERS = (".agentmem", "package.json", "pyproject.toml", "Cargo.toml", "go.mod")
_ID_FILE = "agentmem-id"
_CLAIM_FILE = ".claimed-by"


class Project(NamedTuple):
    id: str
    root: Path
    checkout: Checkout | None = None
    remote: Remote | None = None
    # False for a folder with no sign of being a project.
    recognised: bool = True
    # The id that other clones of its remote use, when this one began under another.
    other_id: str | None = None

    @property
    def name(self) -> str:
        return self.remote.name if self.remote else self.root.name or str(self.root)

    @property
    def branch(self) -> str:
        """The branch; for a detached HEAD, a name for the worktree."""
        if self.checkout is None:
            return ""
        return self.checkout.branch() or f"(detached in {self.root.name})"


def find_project(host: Host) -> Project:
    pinned = host.path_from("AGENTMEM_PROJECT_ROOT")
    project = project_at(host, host.project or pinned or host.cwd)
    if pinned and not host.project and project.checkout is None:
        return _plain(Path(os.path.realpath(pinned)), recognised=True)
    return project


def project_at(host: Host, folder: Path) -> Project:
    start, home = Path(os.path.realpath(folder)), Path(os.path.realpath(host.home))
    checkout = find_checkout(start)
    # A dotfiles repository in the home folder would otherwise swallow every project below it.
    if checkout and not home.is_relative_to(checkout.root):
        return _from_checkout(host, checkout)
    for candidate in (start, *start.parents):
        if home.is_relative_to(candidate):
            break
        if any(os.path.exists(candidate / marker) for marker in MARKERS):
            return _plain(candidate, recognised=True)
    return _plain(start, recognised=False)


def is_no_project(host: Host, project: Project) -> bool:
    """Whether saving here would be a guess: the home folder, `/`, a folder of repositories."""
    if project.recognised:
        return False
    if project.root.parent == project.root or host.home.resolve().is_relative_to(project.root):
        return True
    with suppress(OSError):
        return sum(1 for child in project.root.iterdir() if checkout_at(child)) > 1
    return True


def record_identity(host: Host, project: Project) -> None:
    """Write the id into the repository's `.git`, so that it survives a move or a new remote."""
    checkout = project.checkout
    if checkout is None or _read_id(checkout.common_dir / _ID_FILE):
        return
    with suppress(OSError):  # a read-only checkout keeps its derived id
        write_atomically(checkout.common_dir / _ID_FILE, f"{project.id}\n".encode())
        if project.id == _id_of_path(host, checkout):
            write_atomically(host.store_dir / project.id / _CLAIM_FILE, _claim(checkout))


def make_id(name: str, identity: str) -> str:
    slug = re.sub(r"[^a-z0-9]+", "-", name.lower())[:40].strip("-") or "project"
    return f"{slug}-{short_hash(identity)}"


def is_id(text: str) -> bool:
    return re.fullmatch(r"[a-z0-9][a-z0-9-]*-[0-9a-f]{12}", text) is not None


def _plain(root: Path, *, recognised: bool) -> Project:
    return Project(make_id(root.name, os.path.normcase(root)), root, recognised=recognised)


def _from_checkout(host: Host, checkout: Checkout) -> Project:
    recorded = _read_id(checkout.common_dir / _ID_FILE)
    url = checkout.origin()
    if not url:
        return Project(recorded or _id_of_path(host, checkout), checkout.root, checkout)

    remote = parse_remote(url, Path(os.path.realpath(checkout.main_root)).as_posix())
    derived = make_id(remote.name, str(remote))
    alias = host.store_dir / "_aliases" / derived
    shared = _read_id(alias) or derived
    if recorded is None:  # it may have had memories before it was a repository
        earlier = _id_of_path(host, checkout)
        recorded = earlier if (host.store_dir / earlier).is_dir() else shared
        if (host.store_dir / recorded).is_dir():
            record_identity(host, Project(recorded, checkout.root, checkout))
    if recorded == shared:
        return Project(shared, checkout.root, checkout, remote)
    if (host.store_dir / shared).is_dir():
        return Project(recorded, checkout.root, checkout, remote, other_id=shared)
    with suppress(OSError):  # the remote is new: let later clones of it find these memories
        make_private_dir(alias.parent)
        write_atomically(alias, f"{recorded}\n".encode())
    return Project(recorded, checkout.root, checkout, remote)


def _id_of_path(host: Host, checkout: Checkout) -> str:
    """A repository that moved away keeps this path's id, so the next one here gets another."""
    root = Path(os.path.realpath(checkout.main_root))
    plain = _plain(root, recognised=True).id
    with suppress(OSError):
        if (host.store_dir / plain / _CLAIM_FILE).read_bytes() != _claim(checkout):
            return make_id(root.name, f"{root} {_claim(checkout)!r}")
    return plain


def _claim(checkout: Checkout) -> bytes:
    return f"{checkout.main_root.stat().st_ino}\n".encode()


def _read_id(path: Path) -> str | None:
    try:
        text = path.read_text("ascii").strip()
    except (OSError, ValueError):
        return None
    return text if is_id(text) else None
