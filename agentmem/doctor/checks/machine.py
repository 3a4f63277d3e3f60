"""Checks that the other programs which agentmem needs are there."""

from collections.abc import Iterator, Sequence

from agentmem.base.host import Host
from agentmem.base.settings import CAPTURE_ENABLED, MODEL_BACKEND, load_settings
from agentmem.doctor.findings import OWN, Finding
from agentmem.installer.wiring import Wiring
from agentmem.llm.model import ModelError
from agentmem.llm.selection import choose_model


def check_git(host: Host) -> Iterator[Finding]:
    if not host.which("git"):
        detail = (
            "git is not on PATH, so a project is known by its path and not by its remote: "
            "its memories and its organisation's guards may not be found"
        )
        yield Finding(OWN, "git", "warn", detail, "Install git, or add its folder to PATH.")


def check_capture_model(host: Host, hooked: Sequence[Wiring]) -> Iterator[Finding]:
    """Capture has a model for the sessions of each of these agents. None is called."""
    settings = load_settings(host)
    if not settings.get(CAPTURE_ENABLED) or settings.get(MODEL_BACKEND) == "none":
        return
    for name in dict.fromkeys(wiring.agent.name for wiring in hooked):
        try:
            choose_model(host, settings, name)
        except ModelError as error:
            detail = f"capture is on, but saves no facts: {error.cause}"
            fix = f"{error.hint}\nOr turn it off: agentmem config capture.enabled false"
            yield Finding(name, "capture", "warn", detail, fix)
