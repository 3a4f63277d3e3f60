"""Name the variables that stand for secrets in an exported file."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain, count

from agentmem.adapters.servers.definition import ServerDefinition
from agentmem.adapters.servers.values import Template
from agentmem.installer.servers.secrets import HIDDEN, variable_name


class SecretVariables:
    """Hands out names so that no variable stands for two values."""

    def __init__(self, servers: Iterable[ServerDefinition], known: Mapping[str, str]) -> None:
        """`known` maps each secret that the environment holds to its variable."""
        self._known = known
        # The secret of each variable in use. None if a server refers to it but it is not set.
        self._secrets: dict[str, str | None] = {
            **{variable.name: None for server in servers for variable in server.variables()},
            **{name: secret for secret, name in known.items()},
        }

    def name(self, secret: str, suggested: str, server: str) -> str:
        """Return the secret's variable: `suggested`, or if that is taken, one with the server's."""
        if secret in self._known:
            return self._known[secret]
        prefix = f"{variable_name(server)}_"
        own = prefix + suggested.removeprefix(prefix)
        names = chain((suggested, own), (f"{own}_{number}" for number in count(2)))
        return next(name for name in names if self._secrets.setdefault(name, secret) == secret)


def hidden_secrets(value: Template, hidden: Template) -> list[str]:
    """Return the text of `value` that each HIDDEN in `hidden` stands for."""
    text = "".join(part if isinstance(part, str) else "\0" for part in value)
    pattern = "".join(
        "(.*?)" if part == HIDDEN else re.escape(part if isinstance(part, str) else "\0")
        for part in hidden
    )
    if found := re.fullmatch(pattern, text, re.DOTALL):
        return list(found.groups())
    # The text around a secret was changed too, so only an equal value may share its variables.
    return [f"{number} {text}" for number in range(hidden.count(HIDDEN))]
