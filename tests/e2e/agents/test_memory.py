"""What reaches the model through each real agent. Runs are slow, so each proves several things."""

import shutil

import pytest

from agentmem.adapters.driver import Turn
from agentmem.base.settings import CAPTURE_ENABLED
from agentmem.base.settings_writer import save_settings
from agentmem.store.store import Store
from agentmem.store.write import save
from tests.support.agents import AGENTS, patch
from tests.support.home import AGENTMEM, REPOSITORY

pytestmark = pytest.mark.agents

QUESTION = "How do I deploy to the staging cluster?"
# Each phrase is in the body of one memory only, which the index does not show.
DEPLOY, PINNED = "ask the release bot for a slot", "never rebase shared branches"
FROZEN, LINKED = "signed off by the auditors", "rounds half to even"
ORIGINAL = "x = 1\n"


@pytest.fixture(autouse=True)
def project(home):
    for name in ("ledger.py", "prices.py", "free.py"):
        home.write(name, ORIGINAL)
    save_settings(home.host, {CAPTURE_ENABLED: False})
    with Store(home.host) as store:
        for title, text, more in [
            ("Deploy to the staging cluster", f"First {DEPLOY}.", {}),
            ("Git habits", f"We {PINNED}.", {"pinned": True}),
            ("Rounding", f"This {LINKED}.", {"files": ["prices.py"]}),
            ("Ledger is frozen", f"It was {FROZEN}.", {"files": ["ledger.py"], "guard": "block"}),
        ]:
            save.add(store, {"title": title, "content": text, **more})


def content(home, name):
    return (home.project / name).read_text()


def titles(home):
    return [memory["title"] for memory in home.json("list")["memories"]]


def test_a_whole_session(agent, home):
    agent.install_by_command("--allow-tools")
    assert [check for check in home.json("doctor")["checks"] if check["status"] != "ok"] == []
    session = agent.run(
        QUESTION,
        agent.read("prices.py"),
        agent.read("ledger.py"),
        agent.edit("ledger.py", "x = 1", "x = 2"),
        agent.shell("echo 'x = 3' > ledger.py"),
        agent.read("free.py"),
        agent.edit("free.py", "x = 1", "x = 2"),
        agent.call("memory_write", title="Queue retries", content="Jobs retry five times."),
        agent.call("memory_search", query="queue retries"),
    )
    first = session.before(0)
    assert first.count("Rounding") and not first.count(LINKED), "the index has titles only"
    assert (first.count(PINNED), first.count(DEPLOY)) == (1, 1)
    assert session.added_by(0, LINKED) == 1
    assert session.added_by(2, FROZEN) and session.added_by(3, FROZEN)
    assert (content(home, "ledger.py"), content(home, "free.py")) == (ORIGINAL, "x = 2\n")
    (saved,) = [m for m in home.json("list")["memories"] if m["title"] == "Queue retries"]
    assert saved["agent"] == agent.name
    assert session.added_by(7, "Jobs retry five times.")

    unrelated = agent.run("Write a haiku about autumn leaves")
    assert unrelated.saw(PINNED) and unrelated.saw("Queue retries")
    assert not unrelated.saw(DEPLOY) and not unrelated.saw("five times")


def test_what_claude_code_saves_reaches_every_other_agent(real):
    claude, *others = map(real, AGENTS)
    for agent in (claude, *others):
        agent.install()
    fact = "Invoices are numbered without gaps, because the tax office demands it."
    claude.run(
        "Remember this", claude.call("memory_write", title="Invoice numbering", content=fact)
    )
    for agent in others:
        assert agent.run("How does invoice numbering work?").before(0).count(fact) == 1, agent.name


def test_both_scopes_together_answer_once(agent, home):
    """Copilot CLI also runs the project's Claude Code hooks."""
    agent.install()
    assert home.run("init", "claude", "--yes").returncode == 0
    agent.install(scope="project")
    session = agent.run(
        QUESTION,
        agent.read("prices.py"),
        agent.read("ledger.py"),
        agent.edit("ledger.py", "1", "2"),
    )
    assert [session.before(1).count(text) for text in (PINNED, DEPLOY, LINKED)] == [1, 1, 1]
    assert session.added_by(2, FROZEN) and content(home, "ledger.py") == ORIGINAL


def test_project_scope_alone(agent, home):
    agent.install(scope="project")
    assert [c for c in home.json("doctor")["checks"] if c["status"] == "fail"] == []
    session = agent.run(QUESTION, agent.call("memory_search", query="rounding"))
    assert session.before(0).count(DEPLOY) == 1 and session.added_by(0, LINKED)


def test_with_the_program_deleted_the_agent_still_works(agent, home):
    copy = home.root / "gone" / "agentmem"
    copy.parent.mkdir()
    shutil.copy(AGENTMEM, copy)
    assert home.spawn([copy, "install", agent.name, "--yes"]).returncode == 0
    agent.install(scope="project")
    copy.unlink()
    (home.bin / "agentmem").unlink()

    session = agent.run(
        QUESTION, agent.read("ledger.py"), agent.edit("ledger.py", "x = 1", "x = 2")
    )
    assert content(home, "ledger.py") == "x = 2\n"
    assert len(session.requests) == 3 and not session.saw(PINNED)


def test_server_and_hooks_share_a_moved_store(agent, home):
    home.env["AGENTMEM_HOME"] = str(home.path / "synced")
    agent.install()
    home.env["AGENTMEM_HOME"] = str(home.path / "elsewhere")  # the variable outranks the record
    home.json("add", "Staging cluster deploys", "They wait for a green build.")
    session = agent.run(QUESTION, agent.call("memory_write", title="Moved", content="It moved."))
    assert session.before(0).count("wait for a green build") and "Moved" in titles(home)


def test_a_warn_guard_holds_the_edit_and_does_not_hang(agent, home):
    home.json(
        "add", "Ask first", "The owner wants a word.", "--files", "free.py", "--guard", "warn"
    )
    agent.install()
    session = agent.run("Go on", agent.read("free.py"), agent.edit("free.py", "x = 1", "x = 2"))
    assert session.added_by(1, "The owner wants a word.") and content(home, "free.py") == ORIGINAL


PATCH = patch("ledger.py", "x = 1", "x = 2")


@pytest.mark.parametrize(
    ("name", "options", "turn"),
    [
        ("codex", {"flags": ["-m", "gpt-5.5"]}, Turn(tool="apply_patch", input=PATCH)),
        (
            "opencode",
            {"flags": ["-m", "mock/gpt-5"]},
            Turn(tool="apply_patch", input={"patchText": PATCH}),
        ),
        (
            "copilot",
            {"env": {"COPILOT_MODEL": "gpt-5.4"}},
            Turn(tool="apply_patch", input={"input": PATCH}),
        ),
    ],
)
def test_models_that_edit_with_patches_are_guarded(real, home, name, options, turn):
    agent = real(name)
    agent.install()
    session = agent.run("Go on", turn, **options)
    assert session.added_by(0, FROZEN) and content(home, "ledger.py") == ORIGINAL


TASK = {"description": "Look", "prompt": "Count the files"}
SPAWN = {"task_name": "look", "message": "Count the files", "fork_turns": "none"}
DELEGATIONS = {
    "claude": [Turn(tool="Agent", input={**TASK, "subagent_type": "general-purpose"})],
    "opencode": [Turn(tool="task", input={**TASK, "subagent_type": "general"})],
    "copilot": [Turn(tool="task", input={**TASK, "agent_type": "general-purpose", "name": "look"})],
    "codex": [
        Turn(tool="spawn_agent", input=SPAWN, namespace="collaboration"),
        Turn(tool="wait_agent", input={}, namespace="collaboration"),
    ],
}


@pytest.mark.parametrize("name", DELEGATIONS)
def test_a_subagent_gets_the_pinned_memories(real, name):
    agent = real(name)
    agent.install()
    session = agent.run("Delegate the survey", *DELEGATIONS[name])
    inside = [request for request in session.requests if not request.count("Delegate the survey")]
    assert inside and inside[0].count(PINNED) == 1


@pytest.mark.parametrize("name", ["claude", "opencode"])
def test_the_slash_command(real, name):
    agent = real(name)
    agent.install()
    if name == "opencode":
        session = agent.run("rounding", flags=["--command", "agentmem"])
    else:
        session = agent.run("/agentmem rounding")
    assert session.saw("Request: rounding")


def test_geminis_slash_commands_still_work_without_a_terminal(real, home):
    gemini = real("gemini")
    home.write(".gemini/commands/review.toml", 'prompt = "Review with care: {{args}}"')
    gemini.install()
    session = gemini.run("/review prices")
    assert session.saw("Review with care: prices") and session.before(0).count(PINNED) == 1
    assert gemini.run("/agentmem rounding").saw("Request: rounding")


def test_without_hooks_the_server_carries_the_index(real):
    claude = real("claude")
    claude.install(hooks=False)
    assert claude.run("Hello").saw("Rounding")


def test_claude_code_validates_and_loads_the_plugin(real, home):
    claude = real("claude")
    marketplace = home.root / "marketplace"
    for folder in (".claude-plugin", "plugin"):
        shutil.copytree(REPOSITORY / folder, marketplace / folder)
    for words in (
        ["validate", "--strict", marketplace],
        ["validate", "--strict", marketplace / "plugin"],
        ["marketplace", "add", marketplace],
        ["install", "agentmem@agentmem"],
    ):
        done = claude.spawn([claude.program, "plugin", *words])
        assert done.returncode == 0, done.stdout + done.stderr
    assert home.json("doctor")["ok"]

    server = "mcp__plugin_agentmem_agentmem"
    search = Turn(tool=f"{server}__memory_search", input={"query": "rounding"})
    alone = claude.run("/agentmem:agentmem rounding", search, flags=["--allowedTools", server])
    assert alone.saw("Request: rounding") and alone.before(0).count(PINNED) == 1
    assert alone.added_by(0, LINKED)

    claude.install()
    claude.install(scope="project")
    together = claude.run(QUESTION, claude.read("prices.py"))
    assert [together.before(1).count(text) for text in (PINNED, DEPLOY, LINKED)] == [1, 1, 1]


@pytest.mark.parametrize("scope", ["user", "project"])
def test_doctor_and_codex_agree_on_trust(real, home, scope):
    def warned():
        return any(check["name"] == "trust" for check in home.json("doctor")["checks"])

    codex = real("codex")
    assert home.run("install", "codex", "--yes", "--scope", scope).returncode == 0
    assert warned() and not codex.run("Hello").saw(PINNED)
    codex.trust()
    trusted = codex.run("Hello")
    assert not warned() and trusted.saw(PINNED)
    assert "Failed" not in trusted.stderr and "hook: Stop Completed" in trusted.stderr
