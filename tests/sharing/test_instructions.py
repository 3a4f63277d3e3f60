"""A person's or a project's instructions reach each agent once."""

import json
import os

import pytest

from tests.support.setups import (
    PERSONAL,
    SIX,
    TOKEN,
    add_json,
    item,
    needs_links,
    notes,
    skips,
    states,
    tree,
)
from tests.support.wiring import install

pytestmark = pytest.mark.usefixtures("six")
ALL_ON = dict.fromkeys(SIX, "on")


@pytest.fixture
def mine(home):
    return home.write(home.path / ".claude/CLAUDE.md", f"{PERSONAL}\n")


@needs_links
def test_an_agent_without_a_file_gets_a_link_and_one_that_reads_it_gets_nothing(home, cli, mine):
    cli("share", "--yes")
    for name in (".codex/AGENTS.md", ".gemini/GEMINI.md", ".qwen/QWEN.md"):
        assert (home.path / name).resolve() == mine
    assert os.listdir(home.path / ".config/opencode") == []
    assert states(cli, "instructions", "personal") == ALL_ON


def test_different_instructions_need_a_choice_and_then_a_block_follows_its_source(
    home, cli, mine, either_way
):
    own = home.write(home.path / ".codex/AGENTS.md", "Codex's own.\r\n")
    before = tree(home)
    cli("share", "--yes", exit_code=1)
    assert tree(home) == before and states(cli, "instructions", "personal")["codex"] == "differs"

    cli("share", "--from", "claude", "--yes")
    assert own.read_bytes().startswith(b"Codex's own.\r\n") and own.read_text().count(PERSONAL) == 1
    assert states(cli, "instructions", "personal") == ALL_ON

    mine.write_text("Be brief.\n")
    assert "is behind" in item(cli, "instructions", "personal", "codex")["reason"]
    cli("share", "--yes")
    assert "Be brief." in own.read_text() and PERSONAL not in own.read_text()

    own.write_text(own.read_text().replace("Be brief.", "Be brief, mostly."))
    mine.write_text("Be long.\n")
    assert "has been edited" in skips(cli("share", "--yes", exit_code=1))["personal", "codex"]
    assert "mostly" in own.read_text()


def test_an_agent_that_has_the_text_among_its_own_gets_nothing_more(home, cli, mine):
    own = home.write(home.path / ".codex/AGENTS.md", f"More.\n\n{PERSONAL}\n")
    cli("share", "--yes")
    assert own.read_text().count(PERSONAL) == 1


def test_imports_and_rules_that_stay_behind_are_named(home, cli, mine):
    mine.write_text("Read @~/style.md first.\n")
    home.write(home.path / "style.md", "Tabs.")
    home.write(home.path / ".claude/rules/tests.md", "Test first.")
    planned = cli("share", "--dry-run")
    assert "~/style.md" in notes(planned, "personal")
    assert ("~/.claude/rules/tests.md", "") in skips(planned)
    found = states(cli, "instructions", "~/.claude/rules/tests.md")
    assert (found["claude"], found["codex"]) == ("on", "missing")


def test_a_file_that_only_imports_another_shares_that_one(home, cli, mine, either_way):
    mine.write_text("@~/dotfiles/AGENTS.md\n")
    home.write(home.path / "dotfiles/AGENTS.md", PERSONAL)
    cli("share", "--yes")
    assert PERSONAL in (home.path / ".codex/AGENTS.md").read_text()


def test_a_file_that_is_not_utf8_is_not_linked(home, cli, mine):
    mine.write_bytes("Say café.".encode("utf-16"))
    cli("share", "--yes")
    assert "Say café." in (home.path / ".codex/AGENTS.md").read_text("utf-8")


def test_a_secret_stops_them(home, cli, mine):
    mine.write_text(f"Use {TOKEN}\n")
    assert "GitHub token" in skips(cli("share", "--yes", exit_code=1))["personal", ""]
    assert not os.path.lexists(home.path / ".codex/AGENTS.md")


def test_a_new_file_never_hides_the_one_that_an_agent_falls_back_on(home, cli, mine):
    home.write(home.path / ".codex/AGENTS.md", "Codex's own.\n")
    result = cli("share", "--from", "codex", "--to", "opencode", "--yes")
    assert "would stop reading" in skips(result)["personal", "opencode"]


@pytest.mark.parametrize("name", ["AGENTS.md", "CLAUDE.md", "GEMINI.md"])
def test_a_projects_one_file_reaches_all(home, cli, either_way, name):
    home.write(name, "Use pnpm, and never npm.\n")
    cli("share", "--scope", "project", "--yes")
    found = {
        each["agent"]: each["state"] for each in cli("status", "--kind", "instructions")["items"]
    }
    assert found == ALL_ON
    assert cli("share", "--scope", "project", "--yes")["changed"] == []
    home.write(name, "Use yarn.\n")
    cli("share", "--scope", "project", "--yes")
    assert (home.project / "AGENTS.md").read_text() == "Use yarn.\n"


def test_gemini_keeps_the_file_names_that_it_had(home, cli):
    home.write("AGENTS.md", "Use pnpm.\n")
    add_json(home.path / ".gemini/settings.json", context={"fileName": "NOTES.md"})
    cli("share", "--scope", "project", "--yes")
    settings = json.loads((home.project / ".gemini/settings.json").read_text())
    assert settings == {"context": {"fileName": ["AGENTS.md", "NOTES.md"]}}


def test_an_import_doubles_the_file_for_copilot(home, cli):
    home.write("AGENTS.md", "Use pnpm.\n")
    home.write("CLAUDE.md", "@AGENTS.md\n")
    found = states(cli, "instructions", "AGENTS.md")
    assert (found["claude"], found["copilot"], found["gemini"]) == ("on", "twice", "missing")


def test_our_hook_counts_as_giving_the_roots_file(home, cli):
    home.write("AGENTS.md", "Use pnpm.\n")
    install(home.host, "gemini")
    cli("sources", "on")
    assert "hook" in item(cli, "instructions", "AGENTS.md", "gemini")["reason"]


def test_links_and_blocks_go_when_their_source_is_deleted(home, cli, mine):
    own = home.write(home.path / ".codex/AGENTS.md", "Codex's own.\n")
    cli("share", "--from", "claude", "--yes")
    mine.unlink()
    cli("share", "--yes")
    assert own.read_text() == "Codex's own.\n"
    assert not os.path.lexists(home.path / ".gemini/GEMINI.md")
