"""After an agent compacts its context, what it was given can be given again."""

import io
import json

import pytest

from agentmem.adapters import registry
from agentmem.adapters.events import Event
from agentmem.hooks.main import answer

SUMMARY = b'{"type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]}\n'


@pytest.fixture
def fire(home, cli):
    cli("add", "Zanzibar ferry timetable", "It leaves from the cobalt harbour.")
    cli("add", "Always", "Look for the amber lighthouse.", "--pin")
    cli("config", "capture.enabled", "false")

    def fire(agent, event_name, **more):
        adapter, project = registry.get(agent), str(home.project)
        event = Event(event_name, "s", project, prompt="When does the Zanzibar ferry leave?")
        host = home.host._replace(env={**home.env, **adapter.protocol.hook_variables(project)})
        payload = json.dumps({**adapter.protocol.sample(event), **more}).encode()
        return answer(host, agent, event_name, io.BytesIO(payload))

    return fire


@pytest.mark.parametrize(
    "agent", [a.name for a in registry.every() if "compact" in a.protocol.events]
)
def test_memories_come_again_with_the_next_prompt(fire, agent):
    fire(agent, "session-start")
    assert "cobalt" in fire(agent, "prompt")
    assert "cobalt" not in fire(agent, "prompt")
    fire(agent, "compact", trigger="manual")
    again = fire(agent, "prompt")
    assert "cobalt" in again and "amber" in again


def test_geminis_event_counts_only_when_its_transcript_shows_a_summary(home, fire):
    transcript = home.write("chat.jsonl", json.dumps({"content": SUMMARY.decode()}) + "\n")

    def recalls():
        fire("gemini", "compact", trigger="auto", transcript_path=str(transcript))
        return "cobalt" in fire("gemini", "prompt", transcript_path=str(transcript))

    assert [recalls(), recalls()] == [True, False]
    transcript.write_bytes(transcript.read_bytes() + SUMMARY)
    assert [recalls(), recalls()] == [True, False]
