"""Check that each source which the settings list is really on."""

from collections.abc import Iterator

from agentmem.base.host import Host
from agentmem.base.settings import load_settings
from agentmem.doctor.findings import OWN, Finding
from agentmem.rules import consent


def check_sources(host: Host) -> Iterator[Finding]:
    for name in consent.unconfirmed(host, load_settings(host)):
        yield Finding(OWN, "sources", "warn", *consent.explain(name))
