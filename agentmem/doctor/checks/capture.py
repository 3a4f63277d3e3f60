"""Whether capture can save facts. `status` and doctor both ask here. No model is called."""

from collections.abc import Iterable, Iterator

from agentmem.base.host import Host
from agentmem.base.settings import CAPTURE_ENABLED, MODEL_BACKEND, load_settings
from agentmem.capture.log import last_failure
from agentmem.doctor.findings import OWN, Finding
from agentmem.llm.model import ModelError
from agentmem.llm.selection import choose_model
from agentmem.store.store import Store


def check_capture(host: Host) -> Iterator[Finding]:
    if failure := last_failure(Store(host)):
        fix = (
            "Check the model with `agentmem model`. The next capture that reaches one clears this."
        )
        yield Finding(OWN, "capture", "warn", f"the last capture failed: {failure}", fix)


def check_capture_model(host: Host, agents: Iterable[str]) -> Iterator[Finding]:
    """Capture has a model for the sessions of each of these agents."""
    settings = load_settings(host)
    if not settings.get(CAPTURE_ENABLED) or settings.get(MODEL_BACKEND) == "none":
        return
    for name in dict.fromkeys(agents):
        try:
            choose_model(host, settings, name)
        except ModelError as error:
            detail = f"capture is on, but saves no facts: {error.cause}"
            fix = f"{error.hint}\nOr turn it off: agentmem config capture.enabled false"
            yield Finding(name, "capture", "warn", detail, fix)
