"""Find and redact credentials, so that none is saved or sent to a model.

detect-secrets and its like flag every commit hash and UUID, which memories are full of, and
gitleaks is a Go program. Every pattern here is bounded, so the time taken is linear in the text.
Patterns are compiled on first use, which takes longer than importing the rest of agentmem.
"""

from collections.abc import Iterator

from agentmem.base.errors import AgentmemError, explain
from agentmem.base.secrets.passwords import find_passwords
from agentmem.base.secrets.token_formats import find_known_formats
from agentmem.base.secrets.tokens import find_tokens
from agentmem.base.secrets.values import Secret


def find_secret(text: str) -> str | None:
    """Name the kind of secret in `text`, such as "a GitHub token", but never the secret."""
    return next((secret.kind for secret in _secrets(text)), None)


def redact(text: str) -> str:
    """Replace each secret in `text` with `[redacted]`."""
    parts, done = [], 0
    for _, start, end in sorted(_secrets(text), key=lambda secret: secret.start):
        if start >= done:
            parts += [text[done:start], "[redacted]"]
        done = max(done, end)
    return "".join(parts) + text[done:]


def explain_safely(error: Exception) -> AgentmemError:
    """Like `explain`, but redacted: an error may quote a bad value that is a secret."""
    explained = explain(error)
    return AgentmemError(redact(explained.cause), redact(explained.hint), code=explained.code)


def _secrets(text: str) -> Iterator[Secret]:
    yield from find_known_formats(text)
    yield from find_passwords(text)
    yield from find_tokens(text)
