"""What the sources bring to real agents."""

import pytest

from agentmem.adapters.agents.claude.settings import notes_folders
from agentmem.project.identity import find_project
from tests.support.instructions import instruction_file, marks

pytestmark = pytest.mark.agents

FACT, RULE = "ask the release bot for a slot", "Amounts are integer cents"
QUESTION = "How do I deploy to the staging cluster?"


def test_claude_codes_memory_and_a_package_rule_reach_codex(home, real):
    home.write("CLAUDE.md", "Answer briefly.\n")
    home.write("pay/AGENTS.md", f"# Money\n{RULE}.\n")
    home.write("pay/a.py", "x = 1\n")
    claude, codex = real("claude"), real("codex")
    claude.install_by_command("--no-capture")
    codex.install_by_command("--no-capture")
    home.json("sources", "on", "claude-memory")
    (folder,) = notes_folders(home.host, find_project(home.host))
    note = f"---\nname: Deploy to the staging cluster\n---\nFirst {FACT}.\n"
    write = claude.read("pay/a.py")._replace(
        tool="Write", input={"file_path": str(folder / "deploy.md"), "content": note}
    )
    assert claude.run("Remember how we deploy", write).saw(str(folder))

    session = codex.run(QUESTION, codex.shell("cat pay/a.py"))
    assert (session.before(0).count(FACT), session.before(0).count(RULE)) == (1, 0)
    assert session.added_by(0, RULE) == 1
    session = claude.run(QUESTION, claude.read("pay/a.py"))
    assert not session.saw(FACT) and session.before(1).count(RULE) == 1


def test_the_roots_instructions_reach_every_agent_whole_and_once(home, agent):
    home.write("AGENTS.md", instruction_file())
    home.write("a.py", "x = 1\n")
    agent.install_by_command("--no-capture")
    session = agent.run("What holds for topic 7 and subject7?", agent.read("a.py"))
    for request in session.requests:
        assert [request.count(mark) for mark in marks()] == [1] * 19


@pytest.mark.parametrize(
    ("name", "flags", "own_file"),
    [
        ("gemini", ("--resume", "latest"), "a.toml"),
        ("gemini", ("--resume", "latest"), ".gemini/commands/a.toml"),  # defers the start
        ("qwen", ("--continue",), "a.toml"),
    ],
)
def test_a_resumed_session_has_them_once(home, real, name, flags, own_file):
    home.write("CLAUDE.md", instruction_file())
    home.write(own_file, 'prompt = "Hello"\n')
    agent = real(name)
    agent.install(capture=False)
    agent.run("Hello")
    request = agent.run("Go on", flags=flags).before(0)
    assert [request.count(mark) for mark in marks()] == [1] * 19


@pytest.mark.parametrize("name", ["gemini", "qwen"])
def test_the_projects_file_names_replace_the_users(home, real, name):
    home.write("AGENTS.md", instruction_file())
    home.write(f".{name}/settings.json", '{"context": {"fileName": ["OURS.md"]}}')
    agent = real(name)
    settings = home.path / f".{name}/settings.json"
    named = '{"context": {"fileName": ["AGENTS.md"]},'
    settings.write_text(settings.read_text().replace("{", named, 1))
    agent.install(capture=False)
    request = agent.run("Hello").before(0)
    assert [request.count(mark) for mark in marks()] == [1] * 19


@pytest.mark.parametrize(("name", "file"), [("codex", "CLAUDE.md"), ("claude", "GEMINI.md")])
def test_an_agent_that_takes_less_gets_the_start_uncut_and_the_files_name(home, real, name, file):
    home.write(file, instruction_file())
    home.json("add", "Amounts are integer cents", "--pin")
    agent = real(name)
    agent.install(capture=False)
    request = agent.run("Hello").before(0)
    assert [request.count(mark) for mark in marks()] == [1] * 7 + [0] * 12
    assert request.count(f"Read all of {file}") == 1 and request.count(RULE) == 1
