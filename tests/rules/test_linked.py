"""The sources, as agents and people meet them."""

import json

import pytest

from agentmem.adapters.agents.claude.settings import notes_folders
from agentmem.project.identity import find_project

RULE = "Amounts are integer cents, never floats"
QUESTION = "are amounts integer cents or floats?"
LONG = "".join(f"## Topic {n}\n\n{f'Sentence about subject{n}. ' * 30}\n\n" for n in range(4))


@pytest.fixture
def on(cli, home):
    home.write("pay/a.py", "x = 1\n")
    cli("sources", "on")


def given(cli, agent, session="one", **payload):
    event_name = "prompt" if "prompt" in payload else "post-tool"
    return json.dumps(cli.hook(event_name, agent=agent, session=f"{agent} {session}", **payload))


def reads(cli, path):
    return given(cli, "codex", tool_name="Bash", tool_input={"command": f"cat {path}"})


def test_nothing_is_shared_until_it_is_turned_on(cli, home):
    home.write("AGENTS.md", f"# Money\n{RULE}.\n")
    assert RULE not in given(cli, "gemini", prompt=QUESTION)
    assert "as a source" in cli.run("import").out
    assert cli("install", "claude", "--yes")["sources"] == ["rules", "adr"]
    assert "AGENTS.md:1" in given(cli, "gemini", prompt=QUESTION)
    cli("sources", "off")
    assert cli("install", "claude", "--yes")["sources"] == []
    assert RULE not in given(cli, "gemini", "two", prompt=QUESTION)


@pytest.mark.parametrize("claude_md", ["@AGENTS.md\n", f"# Copy\n\n{RULE}.\n"])
def test_an_agent_is_not_given_what_it_loads_nor_a_text_twice(cli, home, on, claude_md):
    home.write("AGENTS.md", f"# Money\n{RULE}.\n")
    home.write("CLAUDE.md", claude_md)
    counts = [given(cli, a, prompt=QUESTION).count(RULE) for a in ("claude", "codex", "gemini")]
    assert counts == [0, 0, 1]
    home.write(".gemini/settings.json", '{"context": {"fileName": ["AGENTS.md"]}}')
    assert RULE not in given(cli, "gemini", "two", prompt=QUESTION)


def test_a_package_rule_comes_once_with_its_files_and_an_edit_shows(cli, home, on):
    home.write("pay/AGENTS.md", f"# Money\n{RULE}.\n")
    home.write("b.py", "")
    assert [RULE in reads(cli, path) for path in ("b.py", "pay/a.py", "pay/a.py")] == [0, 1, 0]
    home.write("pay/AGENTS.md", "# Money\nAmounts are integer cents, or floats in reports.\n")
    assert "in reports" in given(cli, "codex", prompt=QUESTION)


def test_a_rule_file_that_is_too_long_to_give_is_named_once(cli, home, on):
    topics = (f"## Topic {n}\n\n{f'Sentence about subject{n}. ' * 30}\n\n" for n in range(12))
    home.write("pay/AGENTS.md", "".join(topics))
    home.write("pay/b.py", "")
    assert "is in: pay/AGENTS.md" in reads(cli, "pay/a.py")
    assert "pay/AGENTS.md" not in reads(cli, "pay/b.py")


@pytest.mark.parametrize(
    ("name", "header"),
    [
        (".cursor/rules/money.mdc", "globs: pay/*.py,lib/*.ts\nalwaysApply: false"),
        (".claude/rules/money.md", 'paths:\n  - "pay/**/*.py"'),
        (".github/instructions/money.instructions.md", 'applyTo: "pay/**"'),
        ("pay/.cursor/rules/money.mdc", "globs: *.py"),
        ("web/.cursor/rules/money.mdc", "globs: ../pay/*.py"),
        (".cursor/rules/money.mdc", "globs: ../another-project/**,pay/*.py"),
    ],
)
def test_a_rule_with_globs_comes_with_the_files_that_they_match(cli, home, on, name, header):
    home.write(name, f"---\n{header}\n---\n# Money\n{RULE}.\n")
    home.write("b.py", "")
    home.commit()
    assert [RULE in reads(cli, path) for path in ("b.py", "pay/a.py")] == [False, True]


def test_a_rule_file_that_the_agent_opens_is_not_given_too(cli, home, on):
    home.write("pay/AGENTS.md", f"# Money\n{RULE}.\n")
    assert RULE not in reads(cli, "pay/AGENTS.md") + reads(cli, "pay/a.py")


def test_claude_codes_notes_go_to_the_others(cli, home, on):
    cli("sources", "on", "claude-memory")
    (folder,) = notes_folders(home.host, find_project(home.host))
    home.write(folder / "money.md", f"---\nname: Money\n---\n{RULE}.\n")
    assert [RULE in given(cli, agent, prompt=QUESTION) for agent in ("claude", "codex")] == [0, 1]


def test_sources_are_untrusted_and_read_only(cli, home, on):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    header = "---\npinned: true\nguard: block\nfiles: pay\n---\n"
    exported = "<!-- agentmem:start -->\n# Ours\nExported.\n<!-- agentmem:end -->\n"
    home.write("AGENTS.md", f"{header}# Money\n{RULE}. Use {token}.\n{exported}")
    (home.project / "GEMINI.md").symlink_to(home.write(home.path / "private.md", "Private.\n"))
    (memory,) = cli("list", "--scope", "linked")["memories"]
    assert (memory["pinned"], memory["guard"], memory["metadata"]["line"]) == (False, None, 6)
    assert token not in memory["content"] and cli.titles("list") == []
    assert cli.titles("search", "cents") == ["Money"]
    for command in ("rm", "pin", "promote"):
        assert cli.error(command, memory["id"])["code"] == "read_only"


def test_a_personal_file_is_not_passed_on_through_a_link(cli, home, on):
    home.write("CLAUDE.local.md", f"# Mine\n{RULE}.\n")
    (home.project / "GEMINI.md").symlink_to("CLAUDE.local.md")
    assert cli.titles("list", "--scope", "linked") == []


@pytest.mark.parametrize(
    "status",
    ["## Status\n\nSuperseded by 9", "* **Status:** rejected", "Status: Accepted, now deprecated"],
)
def test_only_decisions_that_hold_are_read_or_imported(cli, home, on, status):
    home.write("docs/adr/0003-mysql.md", f"# 3. Use MySQL\n\n{status}\n\n## Context\n\nCheap.\n")
    home.write("docs/adr/0007-pg.md", "# 7. Use Postgres\n\n## Status\n\nAccepted. Supersedes 3\n")
    assert cli.titles("list", "--scope", "linked") == ["7. Use Postgres"]
    assert cli.titles("import", "docs/adr") == ["7. Use Postgres"]
    assert cli.titles("list", "--scope", "linked") == []


def test_import_splits_a_long_document_and_skips_a_link_to_it(cli, home):
    home.write("AGENTS.md", LONG)
    (home.project / ".cursorrules").symlink_to("AGENTS.md")
    assert cli.titles("import", "--yes") == []
    assert cli.titles("import", "AGENTS.md") == [f"Topic {n}" for n in range(4)]
    assert cli.titles("import", "AGENTS.md") == []


def test_a_document_that_was_imported_whole_is_not_imported_again(cli, home):
    home.write("notes.md", "# Notes\n\nShort at first.\n")
    cli("import", "notes.md")
    home.write("notes.md", LONG)
    assert cli.titles("import", "notes.md") == []
