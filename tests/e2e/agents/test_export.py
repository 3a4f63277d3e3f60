"""What real agents read after `agentmem export`."""

import pytest

pytestmark = pytest.mark.agents

RULE, FACT = "Deploys need two approvals", "npm breaks the workspace links"


@pytest.fixture(autouse=True)
def project(home):
    home.write("AGENTS.md", f"{RULE}.\n")
    home.write(".agentmem/pnpm.md", f"---\ntitle: Use pnpm\ntype: convention\n---\n{FACT}.\n")


def test_claude_code_reads_agents_md_and_the_memories_once(home, real):
    claude = real("claude")
    for target in ("claude", "agents"):
        home.json("export", target)
        request = claude.run("Hello").before(0)
        assert (request.count(RULE), request.count(FACT)) == (1, 1), target


@pytest.mark.parametrize("over", [0, 1000])
def test_the_warning_comes_when_codex_cuts_the_file(home, real, over):
    home.json("export")
    path = home.project / "AGENTS.md"
    padding = 32 * 1024 + over - path.stat().st_size
    path.write_text("x" * (padding - 1) + "\n" + path.read_text())
    warned = "32 KiB" in home.run("export").stderr
    assert (warned, real("codex").run("Hello").saw(FACT)) == (bool(over), not over)
