"""Which sources are on. One that holds a person's private notes needs their yes on this machine.

Release 0.2.0 put such a source in the setting unasked, so the setting cannot be that yes. The yes
is a file in the state folder: a new key would put the settings in doubt for that release, and
dotfiles would carry it to a machine with other agents.
"""

from collections.abc import Collection
from pathlib import Path

from agentmem.base.files import make_private_dir, write_atomically
from agentmem.base.host import Host
from agentmem.base.settings import CLAUDE_MEMORY, SOURCES_ENABLED, Settings

PRIVATE_SOURCES = (CLAUDE_MEMORY,)


def enabled(host: Host, settings: Settings) -> list[str]:
    """Return the sources that are on."""
    waiting = unconfirmed(host, settings)
    return [name for name in settings.get(SOURCES_ENABLED) if name not in waiting]


def unconfirmed(host: Host, settings: Settings) -> list[str]:
    """Return the sources that the setting lists, but that the person has not agreed to."""
    listed = settings.get(SOURCES_ENABLED)
    return [name for name in PRIVATE_SOURCES if name in listed and not _path(host, name).is_file()]


def explain(name: str) -> tuple[str, str]:
    """Return why an unconfirmed source is off, and the next step."""
    cause = (
        f"the source {name} is now off, although sources.enabled lists it: it sends private notes "
        "to other agents' providers, so it needs its own yes on this machine"
    )
    step = f"To turn it on: agentmem sources on {name}. To keep it off: agentmem sources off {name}"
    return cause, step


def warnings(host: Host, settings: Settings) -> list[str]:
    """Return a warning for each unconfirmed source."""
    return [". ".join(explain(name)) for name in unconfirmed(host, settings)]


def record(host: Host, names: Collection[str], *, agreed: bool) -> None:
    """Keep the person's answer for each private source among `names`."""
    for path in (_path(host, name) for name in PRIVATE_SOURCES if name in names):
        if agreed:
            make_private_dir(path.parent)
            write_atomically(path, b"", mode=0o600)
        else:
            path.unlink(missing_ok=True)


def _path(host: Host, name: str) -> Path:
    return host.state_dir / f"source-{name}.agreed"
