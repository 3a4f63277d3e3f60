"""Read the agents' settings files, to learn what they say. Hooks import this: keep it light."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from agentmem.adapters.places import ConfigFile, ConfigReader
from agentmem.base.errors import AgentmemError
from agentmem.base.files import read_if_present
from agentmem.installer.editors.encoding import decode


def settings_reader(*words: str) -> ConfigReader:
    """Return a reader that parses each file once. Like the agents, it takes a broken one as empty.

    If `words` are given, a file that has none of them is taken as empty too, and is not parsed.
    """

    @cache
    def read(file: ConfigFile) -> Mapping[str, Any]:
        with suppress(AgentmemError, OSError):
            text, _ = decode(read_if_present(file.path) or b"")
            if text and (not words or any(word in text for word in words)):
                from agentmem.installer.editors.document import ConfigDocument  # noqa: PLC0415

                return ConfigDocument(str(file.path), file.syntax, text).table()
        return {}

    return read
