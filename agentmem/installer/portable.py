"""Name the program by way of the home folder, so that config files can serve several machines."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agentmem.adapters.base import Adapter
from agentmem.adapters.command_lines import (
    NAME,
    SHELL_HOMES,
    expand_home,
    hook_lines,
    parse_hook,
    parse_server,
)
from agentmem.adapters.entries import ManagedFile, Role, Target
from agentmem.base.errors import Refused
from agentmem.installer.installed import read_entry
from agentmem.installer.pending_files import PendingFiles


def with_home_spellings(draft: PendingFiles, target: Target, adapter: Adapter) -> Target:
    """Return `target` with the `$HOME` spellings that were asked for, or that its files have."""
    if target.scope != "user" or target.host.system == "windows":
        return target
    servers = (found for e in adapter.servers(target) for found in read_entry(draft, e).found)
    wired: dict[Role, tuple[tuple[str, ...], Iterator[str]]] = {
        "hooks": (SHELL_HOMES, _hook_programs(draft, target, adapter)),
        "server": (adapter.home_variables, (c.program for c in map(parse_server, servers) if c)),
    }
    spellings: dict[Role, str] = {}
    for role, (homes, programs) in wired.items():
        prefixes = tuple(f"{home}/" for home in homes)
        kept = (p for p in programs if p.startswith(prefixes) and is_this_program(target, p))
        if program := next(kept, ""):
            spellings[role] = program
        elif target.portable and prefixes:
            spellings[role] = prefixes[0] + path_from_home(target)
        elif target.portable and target.mcp:
            draft.notes.append("Its server entry has the whole path: it expands no variable there.")
    return target._replace(spellings=spellings)


def is_this_program(target: Target, program: str) -> bool:
    """Return whether a wired program, once its home folder is expanded, is the one to wire."""
    with suppress(OSError, ValueError):
        return os.path.samefile(expand_home(program, str(target.host.home)), target.executable)
    return False


def path_from_home(target: Target) -> str:
    """Return the program's path below the home folder. The link on PATH is the likelier to last."""
    host = target.host
    for path in (host.which(NAME), host.home / ".local/bin" / NAME, target.executable):
        if path and Path(path).is_relative_to(host.home) and is_this_program(target, str(path)):
            return Path(path).relative_to(host.home).as_posix()
    raise Refused(
        f"{target.executable} is not in the home folder, so $HOME cannot name it",
        "Install agentmem with `uv tool install` or `pipx install`, or leave out --portable.",
    )


def _hook_programs(draft: PendingFiles, target: Target, adapter: Adapter) -> Iterator[str]:
    for entry in adapter.hooks(target):
        found = read_entry(draft, entry).found
        if found and isinstance(entry, ManagedFile):
            yield adapter.program_in(found[0])
            with suppress(ValueError, RecursionError):
                found = [json.loads(found[0])]
        yield from (call.program for call in map(parse_hook, hook_lines(found)) if call)
