"""List and switch the model back ends, for `agentmem model` and the MCP tools."""

from typing import Any, NamedTuple

from agentmem.adapters import registry
from agentmem.adapters.headless import load_headless
from agentmem.base.errors import Invalid, Refused, did_you_mean
from agentmem.base.host import Host
from agentmem.base.http import origin
from agentmem.base.secrets import find_secret
from agentmem.base.settings import (
    MODEL_AGENT,
    MODEL_BACKEND,
    MODEL_KEY_VARIABLE,
    MODEL_NAME,
    MODEL_URL,
    Setting,
    Settings,
    load_settings,
)
from agentmem.base.settings_writer import save_settings
from agentmem.llm.agent_cli import PLAIN_NAME
from agentmem.llm.model import ModelError
from agentmem.llm.selection import APIS, check_url, endpoint_of

BACKENDS = ("agent", *registry.having("headless"), *APIS, "none")
OLLAMA_URL = "http://localhost:11434/v1"

SettingChanges = dict[Setting[Any], str]


class Choice(NamedTuple):
    """A back end, whether it is ready for use, and where it is or what it lacks."""

    name: str
    configured: bool
    detail: str


def describe(host: Host) -> dict[str, Any]:
    """Return all the choices, and the current one as it is typed (`claude:sonnet`), as JSON."""
    settings = load_settings(host)
    current, model = _current_backend(settings), settings.get(MODEL_NAME)
    choices = (_choice(host, settings, name) for name in BACKENDS)
    return {
        "current": f"{current}:{model}" if model and current != "none" else current,
        "models": [{**choice._asdict(), "current": choice.name == current} for choice in choices],
    }


def switch(
    host: Host, typed: str, *, url: str = "", key_variable: str = "", by_agent: bool = False
) -> Choice:
    """Save `BACKEND` or `BACKEND:MODEL`. An agent can only pick what is already configured."""
    backend, _, model = typed.strip().partition(":")
    if backend == "ollama" and not by_agent:
        backend, url = "openai", url or OLLAMA_URL
    _check_names(backend, model)
    _check_connection(backend, url, key_variable)
    settings = load_settings(host)
    changes = _changes(settings, backend)
    if url:  # the old server's key is not for the new one
        changes |= {MODEL_URL: url, MODEL_KEY_VARIABLE: ""}
    if key_variable:
        changes[MODEL_KEY_VARIABLE] = key_variable
    changes[MODEL_NAME] = model
    choice = _choice(host, _with_changes(settings, changes), backend)
    if by_agent:
        _check_agent_may_switch(choice, settings, changes)
    if backend in APIS and not model and not APIS[backend].default_model:
        name = typed.strip().removesuffix(":")
        raise Invalid(f"{name} needs a model's name", f"Add it after a colon: {name}:MODEL")
    if not settings.error:  # otherwise the file may hold a bad value where we see the default
        changes = {key: new for key, new in changes.items() if new != settings.get(key)}
    save_settings(host, changes)
    return choice


def for_one_run(settings: Settings, typed: str) -> Settings:
    """Return the settings as `switch` would leave them, without saving them."""
    backend, _, model = typed.strip().partition(":")
    _check_names(backend, model)
    return _with_changes(settings, {**_changes(settings, backend), MODEL_NAME: model})


def _check_names(backend: str, model: str) -> None:
    if backend not in BACKENDS:
        hint = did_you_mean(backend, BACKENDS) or f"Choose one of: {', '.join(BACKENDS)}."
        raise Invalid(f"there is no back end {backend!r}", hint)
    if model and backend in ("agent", "none"):
        raise Invalid(f"{backend} takes no model's name", "Name an agent, as in claude:sonnet.")
    if not PLAIN_NAME.fullmatch(model) or find_secret(model):
        raise Invalid("that is not a model's name", "Use letters, digits and . : / @ + - only.")


def _check_connection(backend: str, url: str, key_variable: str) -> None:
    if (url or key_variable) and backend not in APIS:
        raise Invalid(f"{backend} has no URL or key", f"Those are for {' and '.join(APIS)}.")
    if url:
        check_url(url)
    if key_variable and (not key_variable.isidentifier() or find_secret(key_variable)):
        raise Invalid(
            "--key-variable takes the name of an environment variable, never the key itself",
            "For example: --key-variable OPENROUTER_API_KEY",
        )


def _check_agent_may_switch(choice: Choice, settings: Settings, changes: SettingChanges) -> None:
    """Raise Refused for a switch that only the user may make."""
    settings.refuse_if_invalid()
    hint = "The person can do it with `agentmem model`."
    if not choice.configured:
        raise Refused(f"{choice.name} is not configured: {choice.detail}", hint)
    # Otherwise switching away and back would lead to the vendor's server in place of the user's.
    if any(key in changes and settings.get(key) for key in (MODEL_URL, MODEL_KEY_VARIABLE)):
        raise Refused(f"choosing {choice.name} would erase the model's URL or key variable", hint)


def _current_backend(settings: Settings) -> str:
    backend = settings.get(MODEL_BACKEND)
    return settings.get(MODEL_AGENT) or backend if backend == "agent" else backend


def _changes(settings: Settings, backend: str) -> SettingChanges:
    is_agent = backend in registry.having("headless")
    changes: SettingChanges = {
        MODEL_BACKEND: "agent" if is_agent else backend,
        MODEL_AGENT: backend if is_agent else "",
    }
    # The APIs share these two settings, and one's key must never go to the other's server.
    # While neither is chosen they stay, and are the OpenAI-compatible server's.
    if (backend == "anthropic") != (settings.get(MODEL_BACKEND) == "anthropic"):
        changes |= {MODEL_URL: "", MODEL_KEY_VARIABLE: ""}
    return changes


def _with_changes(settings: Settings, changes: SettingChanges) -> Settings:
    changed = {key.key: value for key, value in changes.items()}
    return settings._replace(chosen={**settings.chosen, **changed})


def _choice(host: Host, settings: Settings, name: str) -> Choice:
    if name in registry.having("headless"):
        path = host.which(load_headless(name).program)
        return Choice(name, bool(path), host.display(path) if path else "not on PATH")
    if name in APIS:
        try:
            endpoint = endpoint_of(host, _with_changes(settings, _changes(settings, name)))
        except ModelError as error:
            return Choice(name, False, error.cause)
        return Choice(name, True, origin(endpoint.url))
    own = "the CLI of the agent that held the session; for a command, of a wired agent"
    return Choice(name, True, own if name == "agent" else "only the capture that needs no model")
