"""What is one person's own reaches no other agent."""

import pytest

from agentmem.adapters.agents.claude.settings import notes_folders
from agentmem.api import sources as api
from agentmem.base import stamps
from agentmem.base.settings import settings_path
from agentmem.project.git import GitError, repository
from agentmem.project.identity import find_project
from tests.rules.test_linked import QUESTION, RULE, given
from tests.support.cli import Cli
from tests.support.home import FIXTURES, needs_git

TEXT = f"---\nalwaysApply: true\n---\n# Money\n{RULE}.\n"


@pytest.fixture
def shared(cli):
    """Whether a new session of another agent gets the text, or a search finds it."""
    sessions = iter(range(100))

    def check(cli=cli):
        in_hook = RULE in given(cli, "qwen", next(sessions), prompt=QUESTION)
        assert in_hook == bool(cli.titles("search", "integer cents"))
        return in_hook

    return check


@pytest.fixture
def note(home):
    (folder,) = notes_folders(home.host, find_project(home.host))
    home.write(folder / "money.md", f"---\nname: Money\n---\n{RULE}.\n")


@pytest.fixture
def on(cli):
    cli("sources", "on")


@pytest.mark.parametrize(
    "words", [("install", "codex", "--yes"), ("init", "codex", "--yes"), ("sources", "on")]
)
def test_claude_codes_memory_is_not_turned_on_with_the_rest(cli, note, shared, words):
    cli(*words)
    assert cli("sources")["enabled"] == ["rules", "adr"] and not shared()
    assert "money" not in given(cli, "codex", prompt="hello").lower()
    assert "agentmem sources on claude-memory" in cli.run("sources").out


def test_naming_it_is_a_yes_until_it_is_turned_off(cli, home, note, shared):
    assert api.enable(host=home.host) == ["rules", "adr"]
    assert api.enable("claude-memory", host=home.host) == ["rules", "adr", "claude-memory"]
    assert cli("sources", "on")["enabled"] == ["rules", "adr", "claude-memory"] and shared()
    cli("sources", "off")
    home.write(settings_path(home.host), '[sources]\nenabled = ["claude-memory"]\n')
    assert not shared()
    cli("config", "sources.enabled", "rules,claude-memory")
    assert shared()


def test_the_setting_of_an_earlier_release_is_no_yes_and_the_person_is_told(
    cli, home, note, shared
):
    written = (FIXTURES / "releases/0.2.0/wired/.config/agentmem/config.toml").read_bytes()
    settings = home.write(settings_path(home.host), written)
    assert cli("install", "codex", "--yes")["sources"] == ["rules", "adr"]
    assert cli("sources", "on", "rules")["enabled"] == ["rules", "adr"] and not shared()
    for words in (["sources"], ["status"], ["doctor"], ["config", "sources.enabled"]):
        done = cli.run(*words)
        said = " ".join((done.out + done.err).split())
        assert "is now off" in said and "agentmem sources on claude-memory" in said, words

    done = cli.run("sources", "on", "claude-memory")
    assert "goes to Codex CLI (OpenAI)" in done.out and not done.err and shared()
    assert settings.read_bytes() == written, "that release must still understand the file"


@needs_git
@pytest.mark.parametrize(
    ("name", "rules", "pattern"),
    [
        ("CLAUDE.md", ".gitignore", "CLAUDE.md"),
        ("GEMINI.md", ".git/info/exclude", "/GEMINI.md"),
        (".cursor/rules/mine.mdc", ".gitignore", ".cursor/"),
        (".claude/rules/mine.md", ".claude/rules/.gitignore", "*"),
        ("docs/decisions/0001-mine.md", "docs/.gitignore", "decisions"),
        (".cursorrules", "../../.config/git/ignore", ".cursorrules"),
        ("CLAUDE.md", "../../my ignores", "CLAUDE.*"),
    ],
)
def test_a_file_is_personal_for_as_long_as_git_ignores_it(
    cli, home, on, shared, name, rules, pattern
):
    if "my ignores" in rules:
        home.git("config", "--global", "core.excludesFile", "~/my ignores")
    home.write(name, TEXT)
    assert shared()
    home.write(rules, f"{pattern}\n")
    assert not shared()
    assert "left out: git ignores it" in cli.run("sources").out
    home.git("add", "--force", name)
    assert shared()
    home.git("rm", "--cached", name)
    assert not shared()


@needs_git
def test_a_new_excludes_file_is_noticed(home, on, shared):
    home.write("CLAUDE.md", TEXT)
    excludes = home.write(home.path / "ignores", "CLAUDE.md\n")
    assert shared()
    home.git("config", "core.excludesFile", excludes)
    assert not shared()


def test_an_ignored_file_still_tells_what_its_own_agent_loads(cli, home, on):
    home.write(".gitignore", "CLAUDE.md\n")
    home.write("CLAUDE.md", "Be brief.\n")
    home.write("AGENTS.md", TEXT)
    assert RULE in given(cli, "claude", prompt=QUESTION)
    home.write("CLAUDE.md", "@AGENTS.md\n")
    assert RULE not in given(cli, "claude", "two", prompt=QUESTION)


@pytest.mark.parametrize(
    ("link", "target"), [("GEMINI.md", "mine/rules/a.md"), (".claude", "mine")]
)
def test_a_link_to_an_ignored_file_is_personal(home, on, shared, link, target):
    home.write("mine/rules/a.md", TEXT)
    (home.project / link).symlink_to(target)
    assert shared()
    home.write(".gitignore", "/mine\n")
    assert not shared()


@pytest.mark.parametrize(
    ("rules", "pattern"), [(".gitignore", "docs"), ("docs/.git/info/exclude", "adr")]
)
def test_a_nested_repository_and_the_one_around_it_are_both_asked(home, on, shared, rules, pattern):
    home.write("docs/adr/0001-money.md", TEXT)
    home.git("init", "-q", "docs")
    assert shared()
    home.write(rules, f"{pattern}\n")
    assert not shared()


def test_without_git_its_rules_still_hold(home, on, shared):
    without_git = Cli(home, env={"PATH": ""})
    home.write("CLAUDE.md", TEXT)
    assert shared(without_git)
    home.write(".git/info/exclude", "CLAUDE.md\n")
    assert not shared(without_git)


@needs_git
def test_a_file_is_withheld_while_git_cannot_say(cli, home, on, shared):
    home.write("CLAUDE.md", TEXT)
    config = home.write(home.path / ".gitconfig", "[broken\n")
    assert not shared()
    assert "git could not say" in cli.run("sources").out
    config.unlink()
    assert shared()


@needs_git
def test_a_hook_does_not_ask_git_again_while_nothing_changes(cli, home, on, monkeypatch):
    monkeypatch.setattr(stamps, "is_settled", lambda *_: True)  # as if the files were old
    home.write(".gitignore", "GEMINI.md\n")
    home.write("GEMINI.md", "Mine.\n")
    home.write("CLAUDE.md", TEXT)
    assert RULE in given(cli, "codex", prompt=QUESTION)

    def fail(*args, **options):
        raise GitError("it was asked")

    monkeypatch.setattr(repository, "git_bytes", fail)
    assert RULE in given(cli, "codex", "two", prompt=QUESTION)
