"""Run OpenCode as a plain language model."""

import json

from agentmem.adapters.headless import SYSTEM_PROMPT, Headless, ModelOutput
from agentmem.adapters.transcripts.events import ModelInfo
from agentmem.base.host import Host
from agentmem.base.jsondata import dig, parse_json, text


def _arguments(host: Host, info: ModelInfo) -> list[str]:
    model = f"{info.provider}/{info.model}" if info.provider else info.model
    return [
        *("run", "--pure", "--agent", "agentmem", "--title", "agentmem", "--format", "json"),
        *(["--model", model] if model else []),
        "Reply.",
    ]


def _read_output(output: str) -> ModelOutput:
    events = [parse_json(line) for line in output.split("\n")]
    texts = [text(event, "part", "text") for event in events if dig(event, "type") == "text"]
    errors = [text(event, "error", "data", "message") for event in events]
    return ModelOutput("".join(texts), "".join(errors))


_CONFIG = {
    "share": "disabled",
    "snapshot": False,
    "mcp": {"agentmem": {"enabled": False}},
    "agent": {
        "agentmem": {"mode": "primary", "prompt": SYSTEM_PROMPT, "permission": {"*": "deny"}}
    },
}

HEADLESS = Headless(
    "opencode",
    _arguments,
    _read_output,
    env={"OPENCODE_DB": ":memory:", "OPENCODE_CONFIG_CONTENT": json.dumps(_CONFIG)},
)
