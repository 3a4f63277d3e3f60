"""The machine as a value, so that nothing else reads the real environment."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

System = Literal["linux", "macos", "windows"]

# The variables that move our folders. A server must see the same ones as the hooks do.
FOLDER_VARIABLES = ("AGENTMEM_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME")


# Classes on a hook's path are NamedTuples: importing dataclasses costs as much as starting Python.
class Host(NamedTuple):
    home: Path
    system: System
    env: Mapping[str, str]
    cwd: Path
    # The folder named by --project or project_path. It outranks AGENTMEM_PROJECT_ROOT and cwd.
    project: Path | None = None

    @classmethod
    def current(cls) -> "Host":
        systems: dict[str, System] = {"darwin": "macos", "win32": "windows"}
        home = Path.home()
        try:
            cwd = Path.cwd()
        except OSError:  # the shell stands in a deleted folder
            cwd = home
        return cls(home, systems.get(sys.platform, "linux"), dict(os.environ), cwd)

    def path_from(self, variable: str) -> Path | None:
        """The path in an environment variable. Editors may pass `${name}` unexpanded."""
        value = self.env.get(variable, "")
        return self.resolve(value) if value and "${" not in value else None

    def resolve(self, path: str) -> Path:
        """A path as a person typed it: `~` is home, and a relative one starts at cwd."""
        if path == "~" or path.startswith(("~/", "~\\")):
            return self.home / path[2:]
        return Path(os.path.normpath(self.cwd / path))

    def display(self, path: Path | str) -> str:
        """A path for people, with home as `~`, so that output is safe to paste in public."""
        path = Path(path)
        if path.is_relative_to(self.home) and self.home.parent != self.home:
            return ("~" / path.relative_to(self.home)).as_posix()
        return str(path)

    def which(self, command: str) -> str | None:
        """Find a program on PATH, but never in the current folder, which may be untrusted."""
        import shutil  # slow to import, and hooks seldom need it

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

    # platformdirs would give the folders below, but it reads os.environ and only knows this OS.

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
            return self.home / "Library" / "Application Support"
        return self.xdg_config

    @property
    def config_dir(self) -> Path:
        return (self.path_from("XDG_CONFIG_HOME") or self.app_config) / "agentmem"

    @property
    def cache_dir(self) -> Path:
        """What can be rebuilt: indexes, vectors, models."""
        return self._own_dir("cache", linux=".cache", macos="Library/Caches")

    @property
    def state_dir(self) -> Path:
        """What belongs to this machine: sessions, usage, receipts, backups, logs."""
        return self._own_dir("state", linux=".local/state", macos="Library/Application Support")

    @property
    def home_pointer(self) -> Path:
        """Records a non-default AGENTMEM_HOME for processes started without the variable."""
        return self.home / ".agentmem" / "home"

    @property
    def store_dir(self) -> Path:
        if chosen := self.path_from("AGENTMEM_HOME"):
            return chosen
        try:
            recorded = self.home_pointer.read_text("utf-8-sig").strip()
        except (OSError, ValueError):
            recorded = ""
        return self.resolve(recorded) if recorded else self.home_pointer.parent

    def _own_dir(self, kind: str, *, linux: str, macos: str) -> Path:
        if chosen := self.path_from(f"XDG_{kind.upper()}_HOME"):
            return chosen / "agentmem"
        if self.system == "windows":
            return self.local_app_data / "agentmem" / kind
        return self.home / (macos if self.system == "macos" else linux) / "agentmem"
