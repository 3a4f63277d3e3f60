"""What the person chose, and which agents that means when they named none."""

from collections.abc import Sequence
from typing import NamedTuple

from agentmem.adapters import registry
from agentmem.adapters.adapter import Adapter
from agentmem.adapters.entries import Scope, Target
from agentmem.base.host import Host
from agentmem.installer.receipt import Options


class Choices(NamedTuple):
    agents: Sequence[Adapter]
    scope: Scope
    options: Options
    capture: bool | None = None  # None leaves the setting as it is
    semantic: bool = False
    import_found: bool = False


def detected(host: Host) -> list[Adapter]:
    return [adapter for adapter in registry.every() if adapter.detected(host)]


def suited_to_project(target: Target) -> list[Adapter]:
    """The agents whose files the project has, or else the detected ones that read a project's."""
    used = [adapter for adapter in registry.every() if adapter.used_in(target.root)]
    return used or [adapter for adapter in detected(target.host) if adapter.entries(target)]
