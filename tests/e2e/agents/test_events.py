"""What each real agent tells a hook, and whether it obeys a hold, is what its protocol claims."""

import json
import sys

import pytest

from agentmem.adapters import registry
from tests.support.wiring import install

pytestmark = pytest.mark.agents

# Stands in for the hook: logs each event, and holds a turn that was not held yet.
RECORDER = """
import json, sys
from agentmem.adapters import registry
from agentmem.adapters.events import NOTHING, Reply
from agentmem.base.host import Host

adapter, event_name, payload = registry.get(sys.argv[2]), sys.argv[3], json.load(sys.stdin)
event = adapter.protocol.read_event(event_name, payload, Host.current())
if event:
    with open(LOG, "a") as log:
        log.write(json.dumps({**event._asdict(), "payload": payload}) + "\\n")
hold = event and event_name == "turn-end" and not event.already_held
reply = Reply("hold", "Run the linter.") if hold else NOTHING
print(adapter.protocol.format_reply(event_name, reply, payload))
"""


def test_events_and_abilities(agent, home):
    log = home.root / "events.jsonl"
    recorder = home.write(home.root / "agentmem", f"#!{sys.executable}\nLOG = '{log}'{RECORDER}")
    recorder.chmod(0o755)
    home.write("app.py", "x = 1\n")
    install(home.host, agent.name, executable=recorder, mcp=False)
    agent.trust()
    session = agent.run(
        "Fix it",
        agent.read("app.py"),
        agent.edit("app.py", "x = 1", "x = 2"),
        agent.shell("echo broken; exit 3"),
        agent.shell("echo fine"),
    )
    events = [json.loads(line) for line in log.read_text().splitlines()]
    before, after, prompts, ends = (
        [event for event in events if event["name"] == event_name]
        for event_name in ("pre-tool", "post-tool", "prompt", "turn-end")
    )
    can = registry.get(agent.name).protocol.abilities

    assert any(event["reads"] for event in before) == can.deny_read
    assert [edit[1:] for event in before for edit in event["edits"]] == [["x = 2", "x = 1", False]]
    results = [(e["output"].strip(), e["exit_status"]) for e in after if "echo" in e["command"]]
    statuses = (3, 0) if can.exit_status else (None, None)
    assert results == list(zip(("broken", "fine"), statuses, strict=True))
    assert [event["call_id"] for event in before] == [event["call_id"] for event in after]
    assert [event["prompt"] for event in prompts if event["typed"]] == ["Fix it"]
    assert session.saw("Run the linter.") == can.hold_turn
    if can.hold_turn:
        assert [event["already_held"] for event in ends] == [False, True]
    assert not any(event["name"] == "compact" for event in events)
