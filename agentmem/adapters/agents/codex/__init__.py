"""Support for Codex CLI."""

from agentmem.adapters.spec import AgentSpec

SPEC = AgentSpec(
    adapter="codex.adapter:Codex",
    transcript_reader="codex.transcript:CodexReader",
    headless="codex.headless:HEADLESS",
)
