"""The machine's folders and programs."""

import os
import sys

import pytest
from platformdirs.macos import MacOS
from platformdirs.unix import Unix

from agentmem.base import host as host_module
from agentmem.base.host import Host
from agentmem.hooks.served.protocol import socket_folder

SUPPORT = "Library/Application Support"
# config_dir, cache_dir, state_dir and app_config in release 0.1.0, below the home folder.
RELEASED = {
    "linux": (".config/agentmem", ".cache/agentmem", ".local/state/agentmem", ".config"),
    "macos": (f"{SUPPORT}/agentmem", "Library/Caches/agentmem", f"{SUPPORT}/agentmem", SUPPORT),
    "windows": (
        "AppData/Roaming/agentmem",
        "AppData/Local/agentmem/cache",
        "AppData/Local/agentmem/state",
        "AppData/Roaming",
    ),
}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX paths")


@pytest.fixture(params=RELEASED)
def system(request, home, monkeypatch):
    monkeypatch.setattr(host_module, "_SYSTEM", request.param)
    monkeypatch.setattr(os, "environ", {"HOME": str(home.path), "USERPROFILE": str(home.path)})
    return request.param


def folders(host):
    paths = (host.config_dir, host.cache_dir, host.state_dir, host.app_config)
    return tuple(os.path.relpath(path, host.home) for path in paths)


@posix_only
def test_the_default_folders_are_the_released_ones(home, system):
    for host in (Host.current(), Host(home.path, system, {}, home.path)):
        assert folders(host) == RELEASED[system]


@posix_only
@pytest.mark.parametrize(
    ("system", "usual"), [("linux", Unix), ("macos", MacOS)], indirect=["system"]
)
def test_the_default_folders_are_the_usual_ones(system, usual):
    host, dirs = Host.current(), usual("agentmem")
    ours = (host.config_dir, host.cache_dir, host.state_dir)
    assert ours == (dirs.user_config_path, dirs.user_cache_path, dirs.user_state_path)


@posix_only
@pytest.mark.parametrize("state", ["", "/var/state"])
def test_the_sockets_are_in_the_state_folder(home, state):
    env = {"HOME": str(home.path), "XDG_STATE_HOME": state}
    host = Host.current()._replace(home=home.path, env=env)
    assert socket_folder(env) == str(host.state_dir / "sockets")


@posix_only
@pytest.mark.parametrize("value", ["{}/x", "~/x", "", "${{unset}}", "{}/${{unset}}"])
def test_a_variable_moves_a_folder_unless_it_is_empty_or_unexpanded(home, system, value):
    for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "APPDATA", "LOCALAPPDATA"):
        os.environ[name] = value.format(home.path)
    expected = ("x/agentmem",) * 3 if value.endswith("/x") else RELEASED[system][:3]
    assert folders(Host.current())[:3] == expected


@posix_only
def test_a_copy_for_another_home_and_system_has_their_folders(home, system):
    assert folders(Host.current()._replace(home=home.project, system="macos")) == RELEASED["macos"]


@posix_only
def test_which_searches_only_the_absolute_entries_of_path(home, monkeypatch):
    program = home.write("tool", "")
    program.chmod(0o755)
    monkeypatch.chdir(home.project)
    assert home.host._replace(env={"PATH": ".::"}).which("tool") is None
    assert home.host._replace(env={"PATH": f".:{home.project}"}).which("tool") == str(program)
    assert home.host.which("./tool") == str(program)
