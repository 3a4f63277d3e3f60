"""The home folder, OS and environment as one value, so that nothing else reads the real ones."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from agentmem.base.errors import NotFound

System = Literal["linux", "macos", "windows"]

# The variables that move our folders. A server must see the same ones as the hooks do.
FOLDER_VARIABLES = ("AGENTMEM_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME")
# An AGENTMEM_HOME of this name has our settings, cache and state beside it. `doctor --live` cannot
# move those with the XDG variables, which would move the agent's own files too.
SCRATCH_STORE = "agentmem-scratch-store"


_SYSTEMS: dict[str, System] = {"darwin": "macos", "win32": "windows"}
_SYSTEM = _SYSTEMS.get(sys.platform, "linux")

# Where each kind of file goes, relative to home, when no variable says otherwise. Windows names its
# folders in APPDATA and LOCALAPPDATA instead. A test holds these to what platformdirs says, which
# cannot answer for another home or system, and would add a seventh to the time of a hook.
_DEFAULT_FOLDERS: Mapping[tuple[System, str], str] = {
    ("linux", "config"): ".config",
    ("linux", "cache"): ".cache",
    ("linux", "state"): ".local/state",
    ("macos", "config"): "Library/Application Support",
    ("macos", "cache"): "Library/Caches",
    ("macos", "state"): "Library/Application Support",
}


# Classes on a hook's path are NamedTuples: importing dataclasses costs as much as starting Python.
class Host(NamedTuple):
    """The machine that agentmem runs on, and the folders that follow from it."""

    home: Path
    system: System
    env: Mapping[str, str]
    cwd: Path
    # The folder named by --project or project_path. It outranks AGENTMEM_PROJECT_ROOT and cwd.
    project: Path | None = None
    # Holds `etc`, in which administrators keep agents' policies.
    system_root: Path = Path("/")

    @classmethod
    def current(cls) -> "Host":
        """Describe this process."""
        home = Path.home()
        try:
            cwd = Path.cwd()
        except OSError:  # the current folder was deleted
            cwd = home
        return cls(home, _SYSTEM, dict(os.environ), cwd)

    @property
    def folds_case(self) -> bool:
        """Whether file names that differ only in case are taken for one file."""
        return self.system != "linux"

    def path_from(self, variable: str) -> Path | None:
        """Return the path in an environment variable, ignoring an editor's unexpanded `${name}`."""
        value = self.env.get(variable, "")
        return self.resolve(value) if value and "${" not in value else None

    def resolve(self, path: str) -> Path:
        """Make a typed path absolute: `~` is home, and a relative one starts at cwd."""
        if path == "~" or path.startswith(("~/", "~\\")):
            return self.home / path[2:]
        return Path(os.path.normpath(self.cwd / path))

    def display(self, path: Path | str) -> str:
        """Format a path with home as `~`, so that output is safe to paste in public."""
        path = Path(path)
        if path.is_relative_to(self.home) and self.home.parent != self.home:
            return ("~" / path.relative_to(self.home)).as_posix()
        return str(path)

    def which(self, command: str) -> str | None:
        """Find a program on PATH, but never in the current folder, which may be untrusted."""
        import shutil  # slow to import, and hooks seldom need it  # noqa: PLC0415

        if os.path.dirname(command):
            paths = [str(self.resolve(command))]
        else:
            folders = filter(os.path.isabs, self.env.get("PATH", "").split(os.pathsep))
            paths = [os.path.join(folder, command) for folder in folders]
        # On Windows, shutil.which looks for a bare name in the current folder first, so it gets
        # whole paths. Before Python 3.12 it does not add PATHEXT's extensions to those.
        endings = [""]
        if os.name == "nt" and not os.path.splitext(command)[1]:
            endings = self.env.get("PATHEXT", ".EXE;.BAT;.CMD").split(";")
        found = (shutil.which(path + ending) for path in paths for ending in endings)
        return next(filter(None, found), None)

    @property
    def xdg_config(self) -> Path:
        return self.path_from("XDG_CONFIG_HOME") or self.home / ".config"

    @property
    def local_app_data(self) -> Path:
        return self.path_from("LOCALAPPDATA") or self.home / "AppData" / "Local"

    @property
    def app_config(self) -> Path:
        """Where this OS's desktop programs keep their settings."""
        if self.system == "windows":
            return self.path_from("APPDATA") or self.home / "AppData" / "Roaming"
        if self.system == "macos":
            return self._default_folder("config")
        return self.path_from("XDG_CONFIG_HOME") or self._default_folder("config")

    def sandboxed_configs(self, name: str) -> list[Path]:
        """Return the existing folders in which Flatpak and Snap builds keep `~/.config/NAME`."""
        patterns = (f".var/app/*/config/{name}", f"snap/*/current/.config/{name}")
        return [folder for pattern in patterns for folder in sorted(self.home.glob(pattern))]

    @property
    def config_dir(self) -> Path:
        """The folder of the settings file."""
        usual = self.path_from("XDG_CONFIG_HOME") or self.app_config
        return self._scratch_dir("config") or usual / "agentmem"

    @property
    def cache_dir(self) -> Path:
        """The folder for what can be rebuilt: indexes, vectors, models."""
        return self._own_dir("cache")

    @property
    def state_dir(self) -> Path:
        """The folder for this machine's sessions, usage, receipts, backups, logs."""
        return self._own_dir("state")

    @property
    def home_pointer(self) -> Path:
        """The file that records AGENTMEM_HOME for processes started without that variable."""
        return self.home / ".agentmem" / "home"

    @property
    def store_dir(self) -> Path:
        """The folder that holds the private and global memories."""
        if chosen := self.path_from("AGENTMEM_HOME"):
            return chosen
        try:
            recorded = self.home_pointer.read_text("utf-8-sig").strip()
        except (OSError, ValueError):
            recorded = ""
        return self.resolve(recorded) if recorded else self.home_pointer.parent

    @property
    def has_scratch_store(self) -> bool:
        """Whether this process is part of a run of `doctor --live`."""
        return self.env.get("AGENTMEM_HOME", "").endswith(SCRATCH_STORE)

    def _scratch_dir(self, kind: str) -> Path | None:
        return self.store_dir.with_name(kind) if self.has_scratch_store else None

    def _own_dir(self, kind: str) -> Path:
        if scratch := self._scratch_dir(kind):
            return scratch
        if chosen := self.path_from(f"XDG_{kind.upper()}_HOME"):
            return chosen / "agentmem"
        if self.system == "windows":
            return self.local_app_data / "agentmem" / kind
        return self._default_folder(kind) / "agentmem"

    def _default_folder(self, kind: str) -> Path:
        return self.home / _DEFAULT_FOLDERS[self.system, kind]


def host_for(project: str | os.PathLike[str] | None, host: Host | None = None) -> Host:
    """Return `host`, or this process's, with `project` as its project folder if one is given."""
    host = host or Host.current()
    if project is None:
        return host
    folder = host.resolve(os.fspath(project))
    if not folder.is_dir():
        raise NotFound(f"the project {os.fspath(project)} is not a folder", "Check the path.")
    return host._replace(project=folder)
