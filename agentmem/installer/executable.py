"""Find the command to wire at user scope: a path that outlasts this run and an upgrade."""

import json
import os
import re
import shlex
import sys
import sysconfig
from pathlib import Path

from agentmem import __version__
from agentmem.adapters.command_lines import NAME
from agentmem.base.errors import NotFound, Refused
from agentmem.base.host import Host

_FILE_NAME = f"{NAME}.exe" if os.name == "nt" else NAME


def lasting_executable(host: Host) -> str:
    """The absolute path of the running `agentmem`. Raises if that is about to disappear."""
    # uv tags every environment that it makes, so only a tag above this one means a cache.
    if any((folder / "CACHEDIR.TAG").is_file() for folder in Path(sys.prefix).parents):
        raise Refused(
            "agentmem is running from a temporary environment (uvx or pipx run), "
            "and the agents would lose it",
            _how_to_install(),
            code="temporary",
        )
    script = _own_script()
    # A path with our version in it (Homebrew, Nix) changes on upgrade; its link does not.
    if __version__ in str(script):
        link = host.which(NAME)
        if link and script.samefile(link):
            return link
    return str(script)


def _own_script() -> Path:
    started = Path(os.path.realpath(sys.argv[0]))
    folders = [started.parent] if started.name in (NAME, _FILE_NAME) else []
    for scheme in (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")):
        folders.append(Path(sysconfig.get_path("scripts", scheme)))
    for folder in folders:
        if (folder / _FILE_NAME).is_file():
            return folder / _FILE_NAME
    raise NotFound("there is no agentmem command to wire", _how_to_install())


def install_command() -> str:
    """Return the command with which someone else can install agentmem from where this copy came."""
    source = _source()
    return f"uv tool install {source if source and 'file:' not in source else 'git+REPOSITORY_URL'}"


def _how_to_install() -> str:
    if source := _source():
        return f"Run `uv tool install {source}` (or `pipx install`), then `agentmem install`."
    return "Run `scripts/install` in a checkout of agentmem."


def _source() -> str:
    """Where this copy was installed from, without any password in the URL."""
    from importlib import metadata  # slow to import  # noqa: PLC0415

    try:
        origin = json.loads(
            metadata.distribution("agentmem-cli").read_text("direct_url.json") or ""
        )
    except (metadata.PackageNotFoundError, ValueError):
        return ""
    url = re.sub(r"(?<=://)(?!git@)[^/@]*@", "", origin["url"])
    return shlex.quote(f"git+{url}" if "vcs_info" in origin else url)
