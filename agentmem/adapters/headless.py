"""How to run each agent's CLI as a plain model: no tools, no hooks, no MCP servers.

The request goes to stdin. It never joins the command line, where other users can read it and
where Windows passes it through cmd.exe.
"""

import json
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import Any, NamedTuple

from agentmem.adapters.transcripts.events import ModelInfo
from agentmem.base.host import Host
from agentmem.base.jsondata import dig
from agentmem.base.jsondata import text as text_at

# In place of the agent's own system prompt, which is long and about writing code.
_ROLE = "You turn text into JSON. You have no tools."


class ModelOutput(NamedTuple):
    answer: str
    error: str = ""


class Headless(NamedTuple):
    program: str
    arguments: Callable[[Host, ModelInfo], list[str]]
    read: Callable[[str], ModelOutput]
    default_model: str = ""
    # A None value removes the variable.
    env: Mapping[str, str | None] = MappingProxyType({})
    # What its working folder must hold.
    files: Mapping[str, str] = MappingProxyType({})
    # False when nothing shows which provider held the session, so that only the person may pick it.
    follows_session: bool = True


def _claude_arguments(host: Host, using: ModelInfo) -> list[str]:
    return [
        *("-p", "--model", using.model, "--output-format", "json", "--system-prompt", _ROLE),
        *("--tools", "", "--safe-mode", "--strict-mcp-config", "--no-session-persistence"),
    ]


def _claude_outcome(output: str) -> ModelOutput:
    # With `verbose` set, the result is the last of a list of messages.
    parsed = _parse(output)
    result = parsed[-1] if parsed and isinstance(parsed, list) else parsed
    if dig(result, "is_error"):
        return ModelOutput(
            "", text_at(result, "result") or text_at(result, "subtype") or "it failed"
        )
    return ModelOutput(text_at(result, "result") or output)


def _codex_arguments(host: Host, using: ModelInfo) -> list[str]:
    """--ignore-user-config would be shorter, but it also drops the person's provider.

    No switch removes apply_patch, which the read-only sandbox refuses instead.
    """
    features = (
        "hooks plugins apps memories goals shell_tool sleep_tool view_image image_generation"
        " browser_use computer_use"
    )
    overrides = [
        *(f"features.{feature}=false" for feature in features.split()),
        *(f"mcp_servers.{name}.enabled=false" for name in _codex_servers(host)),
        *("web_search=disabled", "agents.enabled=false", "notify=[]", "project_doc_max_bytes=0"),
        *([f"model_provider={using.provider}"] if using.provider else []),
    ]
    return [
        *("exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
        *(word for override in overrides for word in ("-c", override)),
        *(["--model", using.model] if using.model else []),
        "-",
    ]


def _codex_servers(host: Host) -> Iterator[str]:
    """No switch turns all servers off, and naming one that is not configured is fatal."""
    config = (host.path_from("CODEX_HOME") or host.home / ".codex") / "config.toml"
    with suppress(OSError, ValueError, TypeError):  # Codex itself reports a broken file
        yield from tomllib.loads(config.read_text("utf-8-sig")).get("mcp_servers", ())


def _gemini_arguments(host: Host, using: ModelInfo) -> list[str]:
    return [
        *("--model", using.model, "--output-format", "json", "--extensions", "none"),
        *("--allowed-mcp-server-names", "none", "-p", "Reply now."),
    ]


def _gemini_outcome(output: str) -> ModelOutput:
    result = _parse(output)
    return ModelOutput(text_at(result, "response") or output, text_at(result, "error", "message"))


def _opencode_arguments(host: Host, using: ModelInfo) -> list[str]:
    model = f"{using.provider}/{using.model}" if using.provider else using.model
    return [
        *("run", "--pure", "--agent", "agentmem", "--title", "agentmem", "--format", "json"),
        *(["--model", model] if model else []),
        "Reply.",
    ]


def _opencode_outcome(output: str) -> ModelOutput:
    events = [_parse(line) for line in output.split("\n")]
    texts = [text_at(event, "part", "text") for event in events if dig(event, "type") == "text"]
    errors = [text_at(event, "error", "data", "message") for event in events]
    return ModelOutput("".join(texts), "".join(errors))


def _copilot_arguments(host: Host, using: ModelInfo) -> list[str]:
    return [
        *("--silent", "--available-tools=none", "--disable-builtin-mcps"),
        *("--disable-mcp-server", "agentmem", "--no-custom-instructions"),
        *(["--model", using.model] if using.model else []),
    ]


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


_OPENCODE_CONFIG = {
    "share": "disabled",
    "snapshot": False,
    "mcp": {"agentmem": {"enabled": False}},
    "agent": {"agentmem": {"mode": "primary", "prompt": _ROLE, "permission": {"*": "deny"}}},
}

HEADLESS = {
    "claude": Headless(
        "claude",
        _claude_arguments,
        _claude_outcome,
        default_model="haiku",
        env={"CLAUDECODE": None},  # some versions refuse to start inside another session
    ),
    "codex": Headless("codex", _codex_arguments, ModelOutput),
    "gemini": Headless(
        "gemini",
        _gemini_arguments,
        _gemini_outcome,
        default_model="flash",
        env={"GEMINI_CLI_TRUST_WORKSPACE": "true", "GEMINI_SYSTEM_MD": "system.md"},
        files={
            ".gemini/settings.json": '{"hooksConfig": {"enabled": false}, "tools": {"core": []}}',
            "system.md": _ROLE,
        },
    ),
    "opencode": Headless(
        "opencode",
        _opencode_arguments,
        _opencode_outcome,
        env={"OPENCODE_DB": ":memory:", "OPENCODE_CONFIG_CONTENT": json.dumps(_OPENCODE_CONFIG)},
    ),
    # Copilot hides a custom provider's URL from its hooks, so a rerun could go to GitHub instead.
    "copilot": Headless(
        "copilot",
        _copilot_arguments,
        ModelOutput,
        env={"COPILOT_ALLOW_ALL": "true"},  # trusts the folder, so that the file below is read
        files={".github/copilot/settings.json": '{"disableAllHooks": true}'},
        follows_session=False,
    ),
}
