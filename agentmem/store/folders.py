"""Locate the folder of each scope, and list the memory files in it."""

import marshal
import os
import stat
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentmem.base.errors import AgentmemError
from agentmem.base.files import is_inside, read_limited
from agentmem.base.host import Host
from agentmem.base.limits import MEMORY_FILE
from agentmem.base.stamps import stamp_of
from agentmem.base.text import printable
from agentmem.project.checkout import checkout_at
from agentmem.project.identity import Project
from agentmem.project.ids import make_id
from agentmem.project.remotes import Remote
from agentmem.store.memory import Memory

if sys.platform == "win32":
    from agentmem.base.windows import list_folder

TEAM_FOLDER = ".agentmem"
SPARSE_CAUSE = f"the sparse checkout leaves out {TEAM_FOLDER}/, so team memories and guards are off"
SPARSE_FIX = f"At the project's root, run: git sparse-checkout add {TEAM_FOLDER}"

# A file's name, size, mtime and ctime. A plain tuple, since every hook makes thousands.
ListedFile = tuple[str, int, int, int]
# A ctime that no file has, which makes the next scan read the file again.
RESCAN_CTIME = -1
# `has_signature`, or a quicker way to the same answer. In place of False, it may give the names of
# all the files that can have changed since the folder had that signature.
Check = Callable[[Path, str], bool | frozenset[str]]
# Follows a signature in the index, once some files have been indexed after that listing.
AMENDED = "+"


class Folder(NamedTuple):
    scope: str
    path: Path


class FolderScan(NamedTuple):
    stamps: list[ListedFile]
    # Whether one of the files can be changed under another name as well.
    has_hard_link: bool


def scope_folders(host: Host, project: Project) -> tuple[Folder, ...]:
    """Return the folders that a project reads. Writes go to the first of each scope."""
    store = host.store_dir
    folders = [Folder("local", store / name) for name in project.ids]
    if why_no_team_scope(host, project) is None:
        folders.append(Folder("team", project.root / TEAM_FOLDER))
    folders.append(Folder("global", store / "_global"))
    if project.remote:
        clones = [clone for clone in all_org_clones(host) if org_applies(host, clone, project)]
        folders += [Folder("org", c / TEAM_FOLDER) for c in clones if _team_folder_is_safe(c)]
    return tuple(folders)


def why_no_team_scope(host: Host, project: Project) -> str | None:
    """Return the reason that this project cannot have team memories, or None."""
    folder = project.root / TEAM_FOLDER
    if folder in (host.home_pointer.parent, host.store_dir):
        return f"{host.display(folder)} is agentmem's own folder, not a project's"
    if not _team_folder_is_safe(project.root):
        return f"{host.display(folder)} is a symlink that leads out of the project's files"
    return None


def org_dir(host: Host, remote: Remote) -> Path:
    """Return the folder of the organisation clones that apply to one owner's projects."""
    return host.store_dir / "_org" / make_id(remote.owner.rpartition("/")[2], remote.owner)


def org_applies(host: Host, clone: Path, project: Project) -> bool:
    """Whether any remote of the project has the owner of an organisation's clone."""
    remotes = [remote for remote in (project.remote, *project.remotes) if remote]
    if any(clone.parent == org_dir(host, remote) for remote in remotes):
        return True
    # It is filed under its URL as that was typed, which may be an alias.
    checkout = checkout_at(clone)
    addresses = checkout.remotes(host).get("origin", []) if checkout else []
    return any(remote.owner == each.owner for remote in remotes for each in addresses)


def all_org_clones(host: Host) -> list[Path]:
    return [clone for owner in org_clones(host.store_dir / "_org") for clone in org_clones(owner)]


def org_clones(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if not name.startswith(".")]
    except OSError:
        return []


def is_memory_name(name: str) -> bool:
    return name[-3:] in (".md", ".MD") and name[0] != "." and name.lower() != "readme.md"


def scan(folder: Path) -> list[ListedFile]:
    """Return the stamp of every memory file in a folder."""
    return scan_folder(folder).stamps


def scan_folder(folder: Path) -> FolderScan:
    """List a folder's memory files. This runs in every hook, so it is written for speed."""
    if sys.platform == "win32":
        listed = list_folder(folder) if folder.is_dir() else ()
        return FolderScan([stamp for stamp in listed if is_memory_name(stamp[0])], False)
    stamps, has_hard_link = [], False
    try:
        # With a descriptor, the kernel does not walk the folder's path again for each file.
        where = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except (FileNotFoundError, NotADirectoryError):
        return FolderScan([], False)
    try:
        with suppress(FileNotFoundError), os.scandir(where) as entries:
            for entry in entries:
                if is_memory_name(name := entry.name):
                    try:
                        info = entry.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue
                    stamps.append((name, info.st_size, info.st_mtime_ns, info.st_ctime_ns))
                    if info.st_nlink > 1:
                        has_hard_link = True
    finally:
        os.close(where)
    return FolderScan(stamps, has_hard_link)


def listed_file(folder: str, name: str) -> ListedFile | None:
    """Return one file as `scan` would list it, or None if it is not there."""
    stamp = stamp_of(os.path.join(folder, name), follow_links=False)
    return stamp and (name, stamp.size, stamp.mtime_ns, stamp.ctime_ns)


def signature(stamps: list[ListedFile]) -> str:
    """Return a checksum of a listing, so that an unchanged folder takes one comparison."""
    data = marshal.dumps(stamps, 2)  # later versions also record which objects are shared
    return f"{zlib.crc32(data):x}-{zlib.adler32(data):x}"


def has_signature(folder: Path, known: str) -> bool:
    return not known.endswith(AMENDED) and signature(scan(folder)) == known


def read_memory_file(path: str | Path) -> bytes:
    """Read a memory file. Symlinks are refused: a repository could point one at a private file."""
    if stat.S_ISLNK(os.lstat(path).st_mode):
        raise AgentmemError("it is a symlink, which is never followed", "Put the file itself here.")
    return read_limited(path, MEMORY_FILE)


def placeholder(path: str, scope: str) -> Memory:
    """Return an empty memory with the id, scope and path of an unread file."""
    name = printable(os.path.basename(path)[: -len(".md")]).replace("\n", " ")
    return Memory(name, scope, path, title=name, content="")


def _team_folder_is_safe(root: Path) -> bool:
    folder = root / TEAM_FOLDER
    if not os.path.islink(folder):
        return True
    return is_inside(folder, root) and not is_inside(folder, root / ".git")
