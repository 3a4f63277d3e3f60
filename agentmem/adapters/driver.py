"""The base class of drivers. A driver runs one agent headless against a scripted model.

`doctor --live` and the tests against real agents both use them.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

from agentmem.adapters import registry
from agentmem.adapters.places import ConfigFile, ConfigReader, Target

DUMMY_KEY = "not-a-key"
# The name of the scripted model, and of its provider. No real provider serves it.
SCRIPTED = "agentmem-scripted"
# The one tool of our server that doctor calls.
SEARCH_TOOL = "memory_search"
# Headless agents wait a second or two for a server, which a busy machine can overrun.
SERVER_WAIT_MS = 30_000


class Turn(NamedTuple):
    """One reply: a call if `tool` is set, else `text`. A string `input` is a free-form call."""

    text: str = "done"
    tool: str = ""
    input: Mapping[str, Any] | str | None = None
    namespace: str = ""  # Codex groups some of its tools
    # The same call in another form, for an agent whose tools depend on its model or wiring.
    otherwise: "Turn | None" = None


class LiveSession(NamedTuple):
    """What doctor asks of one run."""

    id: str  # a UUID
    url: str  # of the scripted model
    prompt: str
    file: str  # the name that the script writes to, in the project's root
    folder: Path  # for the run's own files; deleted afterwards
    env: Mapping[str, str]  # doctor's variables, which the agent's settings must not override


class Launch(NamedTuple):
    """How to start an agent for one run."""

    arguments: Sequence[str]
    env: Mapping[str, str] = MappingProxyType({})
    # JSON files to write first, all in the session's folder.
    files: Mapping[Path, object] = MappingProxyType({})


class BaseDriver:
    """Drives one agent in `target.root`. It writes no file and starts no agent."""

    # Prefixes of the variables that choose a provider or hold its key. The agent inherits none.
    provider_variables: ClassVar[tuple[str, ...]] = ()

    def __init__(self, target: Target, read: ConfigReader) -> None:
        """`read` should raise for a broken file, which might hold anything."""
        self.target, self.host, self.read = target, target.host, read

    # Starting the agent

    def refusals(self) -> Iterable[str]:
        """Return the reasons not to start: what could send requests elsewhere, or lift a policy."""
        return ()

    def variables(self, url: str) -> dict[str, str]:
        """Return the variables that point the agent at the model, and turn its updates off."""
        return {}

    def headless(self, prompt: str) -> list[str]:
        """Return the arguments that send one prompt and exit."""
        return ["-p", prompt]

    def launch(self, session: LiveSession) -> Launch:
        """Return how to run with the person's settings, approving only `SEARCH_TOOL` and a write.

        A denial in those settings must stay in force, and so must every trust decision.
        """
        raise NotImplementedError

    def history(self, session: LiveSession) -> Iterable[Path]:
        """Return the files and folders that record this run alone, if no switch prevents them."""
        return ()

    # The model's calls to the agent's tools. A name is relative to the project's root.

    def write_file(self, name: str, content: str) -> Turn:
        raise NotImplementedError

    def call(self, tool: str, arguments: Mapping[str, Any]) -> Turn:
        """Return a call to one of our server's tools."""
        raise NotImplementedError

    # Helpers

    def path(self, name: str) -> str:
        return str(self.target.root / name)

    def setting(self, file: ConfigFile, key: str) -> str:
        """Return the refusal for a setting that doctor may not or cannot override."""
        return f"{self.host.display(file.path)} sets {key}, which doctor cannot override"

    def macos_profiles(self, domain: str) -> Iterable[str]:
        """Return a refusal for each device-management profile of the agent, on macOS."""
        folder = Path("/Library/Managed Preferences")
        for place in (folder, folder / self.host.env.get("USER", self.host.home.name)):
            if self.host.system == "macos" and (place / f"{domain}.plist").exists():
                yield f"the device policy {domain} may choose the provider"
                return


def driver_class(agent: str) -> type[BaseDriver] | None:
    """Return the driver of one of the registry's agents, or None if it cannot be run headless."""
    return registry.load(agent, "driver") if agent in registry.having("driver") else None
