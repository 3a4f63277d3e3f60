"""The per-agent tables of release 0.1.0, derived from the agents' records."""

from agentmem.adapters import registry
from agentmem.adapters.headless import headless_agents, load_headless
from agentmem.adapters.transcripts.reader import reader_classes

ALIASES = {alias: name for name, spec in registry.specs().items() for alias in spec.aliases}
HEADLESS = {name: load_headless(name) for name in headless_agents()}
JOURNALLED = tuple(name for name, spec in registry.specs().items() if spec.needs_fallback_log)
READERS = reader_classes()
