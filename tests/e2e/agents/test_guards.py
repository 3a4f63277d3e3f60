"""Each kind of guard in each real agent. Runs are slow, so one proves all four."""

import pytest

from agentmem.adapters import registry
from agentmem.adapters.hook_protocol import HOLD_SIGNATURE
from agentmem.base.settings import CAPTURE_ENABLED
from agentmem.base.settings_writer import save_settings
from agentmem.store.store import Store
from agentmem.store.write import save

pytestmark = pytest.mark.agents

# Each phrase is in the body of one guard only.
COMMAND, TEXT = "the release bot does that", "use the logger"
READ, CHECK = "those belong to customers", "the build server is slow"
PRIVATE = "Ada lives at number nine"


@pytest.fixture(autouse=True)
def project(home):
    home.write("app.py", "x = 1\n")
    home.write("customers.txt", PRIVATE)
    home.write("release.sh", "echo released > released.txt\n")
    home.write("check.sh", "exit $STATUS\n")
    save_settings(home.host, {CAPTURE_ENABLED: False})
    with Store(home.host) as store:
        for title, reason, rule in [
            ("Releases", COMMAND, {"commands": ["release.sh"]}),
            ("Printing", TEXT, {"text": ["print(*)"]}),
            ("Addresses", READ, {"reads": ["customers.txt"]}),
            ("Checks", CHECK, {"requires": "sh check.sh"}),
        ]:
            save.add(store, {"title": title, "content": reason, "guard": "block", **rule})


def test_commands_text_and_reads_are_denied_and_the_turn_is_held_once(agent, home):
    agent.install()
    steps = [
        agent.shell("env A=1 sh release.sh"),
        agent.read("customers.txt"),
        agent.shell("cat customers.txt"),
        agent.read("app.py"),
        agent.edit("app.py", "x = 1", "print(x)"),
        agent.edit("app.py", "x = 1", "x = 2"),
    ]
    abilities = registry.get(agent.name).protocol.abilities
    if abilities.exit_status:
        steps += [agent.shell("STATUS=3 sh check.sh"), agent.shell("STATUS=3 sh check.sh || true")]
    session = agent.run("Go on", *steps)

    assert session.added_by(0, COMMAND) and not (home.project / "released.txt").exists()
    assert session.added_by(1, READ) and session.added_by(2, READ) and not session.saw(PRIVATE)
    assert session.added_by(4, TEXT) and (home.project / "app.py").read_text() == "x = 2\n"
    holds = int(abilities.hold_turn)
    assert len(session.requests) == len(steps) + 1 + holds
    assert not session.before(len(steps)).count(HOLD_SIGNATURE)
    assert bool(session.requests[-1].count(HOLD_SIGNATURE)) == abilities.hold_turn


def test_a_turn_whose_required_command_passed_is_not_held(agent, home):
    agent.install()
    steps = [
        agent.read("app.py"),
        agent.edit("app.py", "x = 1", "x = 2"),
        agent.shell("STATUS=0 sh check.sh"),
    ]
    session = agent.run("Go on", *steps)
    assert (home.project / "app.py").read_text() == "x = 2\n"
    assert len(session.requests) == len(steps) + 1 and not session.saw(HOLD_SIGNATURE)
