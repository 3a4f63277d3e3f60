"""Show the sources that are read in place, and turn them on or off. See docs/sources.md."""

from collections.abc import Sequence

from agentmem.adapters import registry
from agentmem.base.errors import UsageError, did_you_mean
from agentmem.base.host import Host
from agentmem.base.settings import SOURCE_NAMES, SOURCES_ENABLED, load_settings
from agentmem.base.settings_writer import save_settings
from agentmem.rules import consent
from agentmem.rules.summary import SourcesStatus, summarise
from agentmem.store.store import Store

__all__ = ["SourcesStatus", "disable", "enable", "status"]


def status(agents: Sequence[str] | None = None, *, host: Host | None = None) -> SourcesStatus:
    """Say what each source holds in this project, and what these agents load by themselves.

    By default they are the agents on this machine that take hooks, or all such if it has none.
    """
    machine = host or Host.current()
    if agents is None:
        hooked = [agent for agent in registry.every() if agent.protocol.events]
        chosen = [agent for agent in hooked if agent.detected(machine)] or hooked
    else:
        chosen = registry.named(agents)
    with Store(machine) as store:
        return summarise(store, [agent.name for agent in chosen])


def enable(*names: str, host: Host | None = None) -> list[str]:
    """Turn these sources on in every project. Return those that are now on.

    With no names, that is `rules` and `adr`. A source of private notes must be named.
    """
    names = names or tuple(name for name in SOURCE_NAMES if name not in consent.PRIVATE_SOURCES)
    return _switch(host or Host.current(), names, on=True)


def disable(*names: str, host: Host | None = None) -> list[str]:
    """Turn these sources off in every project, or all of them. Return those that are still on."""
    return _switch(host or Host.current(), names or SOURCE_NAMES, on=False)


def is_undecided(host: Host) -> bool:
    """Whether the person has never turned a source on or off."""
    settings = load_settings(host)
    return SOURCES_ENABLED.key not in settings.chosen and not settings.error


def _switch(host: Host, names: Sequence[str], *, on: bool) -> list[str]:
    for name in names:
        if name not in SOURCE_NAMES:
            hint = (
                did_you_mean(name, SOURCE_NAMES) or f"The sources are: {', '.join(SOURCE_NAMES)}."
            )
            raise UsageError(f"there is no source called {name}", hint)
    before = load_settings(host).get(SOURCES_ENABLED)
    listed = [name for name in SOURCE_NAMES if (on if name in names else name in before)]
    save_settings(host, {SOURCES_ENABLED: listed})
    consent.record(host, names, agreed=on)
    return consent.enabled(host, load_settings(host))
