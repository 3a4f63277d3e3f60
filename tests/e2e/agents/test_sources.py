"""What the sources bring to real agents."""

import pytest

from agentmem.adapters.agents.claude.settings import notes_folders
from agentmem.project.identity import find_project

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
