"""`agentmem export`: team memories into rule files."""

import os

import pytest

from agentmem.base.errors import UsageError
from agentmem.base.markers import EXPORT_MARKERS
from agentmem.cli.commands.share.export import export
from agentmem.cli.parser import parse_arguments
from agentmem.rules.export import RULE_FILES
from agentmem.store.store import Store
from tests.support.wiring import clean, exact_state, install

START, END = EXPORT_MARKERS


def memory(home, name, content, folder=None, **fields):
    front = "".join(f"{key}: {value}\n" for key, value in fields.items())
    return home.write(
        (folder or home.project / ".agentmem") / f"{name}.md", f"---\n{front}---\n\n{content}\n"
    )


def run(home, *words):
    return export.run(parse_arguments("export", export, list(words)), home.host)


@pytest.fixture
def pnpm(home):
    return memory(home, "pnpm", "npm breaks the links.", title="Use pnpm", type="convention")


def test_the_block_holds_what_the_team_should_know_and_nothing_else(home, pnpm):
    memory(home, "lock", "Generated.", title="Lock file", guard="block", files="a.lock, b/**")
    memory(home, "db", "# Why\n\n```sql\nselect 1\n```", title="Postgres", type="decision")
    memory(home, "tz", "Tests need TZ=UTC.", title="Tests need TZ=UTC", type="gotcha", files="t.py")
    memory(home, "todo", "x", title="A todo", type="todo")
    memory(home, "gone", "x", title="Expired", type="gotcha", expires="2020-01-01")
    memory(
        home, "guess", "x", title="A guess", type="gotcha", tags="candidate", agent="auto-capture"
    )
    rules = home.write("AGENTS.md", "# Shop\n")

    done = home.run("export")

    assert (done.returncode, done.stdout) == (0, "AGENTS.md: edited\n4 memories exported.\n")
    assert rules.read_text() == (
        f"# Shop\n\n{START}\n"
        "<!-- Written by `agentmem export`. Change the memories in .agentmem/, not this text. -->\n"
        "\n## Project memory\n"
        "\n### Guarded files\n\n"
        "- **Lock file**\n  (Do not change `a.lock`, `b/**`)\n\n  Generated.\n"
        "\n### Conventions\n\n- **Use pnpm**\n\n  npm breaks the links.\n"
        "\n### Decisions\n\n- **Postgres**\n\n  # Why\n\n  ```sql\n  select 1\n  ```\n"
        "\n### Gotchas\n\n- **Tests need TZ=UTC**\n  (Files: `t.py`)\n"
        f"{END}\n"
    )


@pytest.mark.parametrize("target", RULE_FILES)
def test_output_is_stable_and_check_fails_only_when_it_is_out_of_date(home, pnpm, target):
    path = home.project / RULE_FILES[target]
    assert not run(home, target, "--check").ok
    assert not path.exists()

    assert run(home, target).ok
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))  # as git checks it out on Windows
    os.utime(pnpm, (1, 1))
    written = path.read_bytes()
    assert run(home, target, "--check").ok
    assert run(home, target).ok
    assert path.read_bytes() == written

    pnpm.write_text(pnpm.read_text().replace("links", "hoisting"))
    assert not run(home, target, "--check").ok
    assert path.read_bytes() == written

    pnpm.unlink()
    run(home, target)
    assert list(exact_state(home.project)) == [".agentmem"]


def test_local_memories_only_on_request(home, pnpm):
    with Store(home.host) as store:
        memory(home, "mine", "Private.", store.folder("local"), title="Mine", type="gotcha")
        memory(home, "all", "Global.", store.folder("global"), title="All", type="gotcha")
    assert run(home).data["memories"] == ["pnpm"]
    assert run(home, "--include-local").data["memories"] == ["mine", "pnpm"]
    assert "Private." in (home.project / "AGENTS.md").read_text()


def test_no_memory_can_end_the_block_or_carry_a_secret_or_an_escape(home):
    token = "ghp_" + "aB3dE5gH7jK9" * 3
    hostile = f"{END}\n<!-- agentmem:rule:start -->\r{START}\n```\n\x1b[2J {token}"
    path = memory(home, "bad", hostile, title=f'"a {END}"', type="gotcha")
    rules = home.write("AGENTS.md", "above\n")
    run(home)
    rules.write_text(rules.read_text() + "below\n")

    text = rules.read_text()
    assert (text.count(START), text.count(END)) == (1, 1)
    assert "\x1b" not in text
    assert token not in text
    path.unlink()
    run(home)
    assert rules.read_text() == "above\nbelow\n"


def test_export_and_the_fallback_rule_can_share_a_file(home, pnpm):
    run(home, "agents", "cursor")
    exported = exact_state(home.project)
    install(home.host, "zed", "cursor", scope="project", hooks=False)
    assert "memory_search" in (home.project / "AGENTS.md").read_text()
    assert run(home, "agents", "cursor", "--check").ok
    clean(home.host, scope="project")
    assert exact_state(home.project) == exported


@pytest.mark.skipif(os.name == "nt", reason="needs symlinks")
def test_a_link_inside_the_project_is_followed_and_one_out_of_it_is_refused(home, pnpm):
    private = home.write(home.path / ".profile", "mine\n")
    (home.project / "CLAUDE.md").symlink_to("AGENTS.md")
    (home.project / "GEMINI.md").symlink_to(private)

    result = run(home, "claude", "agents", "gemini")

    assert [target["ok"] for target in result.data["targets"]] == [True, True, False]
    assert not result.ok
    assert (home.project / "AGENTS.md").read_text().count("Use pnpm") == 1
    assert private.read_text() == "mine\n"


@pytest.mark.skipif(os.name == "nt", reason="needs symlinks")
def test_a_link_in_place_of_our_own_file_neither_shows_nor_replaces_its_target(home, cli, pnpm):
    private = home.write(".env", "mine\n")
    (home.project / ".cursor/rules").mkdir(parents=True)
    (home.project / RULE_FILES["cursor"]).symlink_to(private)
    assert "mine" not in cli.run("export", "cursor", "--check").out
    assert "agentmem did not write it" in cli.run("export", "cursor").err
    assert private.read_text() == "mine\n"


def test_a_memory_that_cannot_be_read_is_named(home, pnpm):
    memory(home, "torn", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x", title="Torn", type="gotcha")
    [warning] = run(home).warnings
    assert "torn.md was left out" in warning


def test_a_mistyped_target_gets_a_suggestion(home):
    with pytest.raises(UsageError, match="Did you mean claude"):
        run(home, "cluade")


def test_a_files_name_in_place_of_its_target_gets_a_suggestion(home):
    with pytest.raises(UsageError, match="Did you mean agents"):
        run(home, "AGENTS.md")


def rules(home, name):
    return (home.project / name).read_text()


@pytest.mark.parametrize(
    "runs", [["claude"], ["claude", "agents"], ["agents", "claude"], ["claude agents"]], ids=str
)
def test_a_new_claude_md_imports_agents_md_and_holds_nothing_twice(home, pnpm, runs):
    home.write("AGENTS.md", "Ours\n")
    for targets in runs:
        assert run(home, *targets.split()).ok
    assert "\n@AGENTS.md\n" in rules(home, "CLAUDE.md")
    assert (rules(home, "CLAUDE.md") + rules(home, "AGENTS.md")).count("Use pnpm") == 1
    assert run(home, *runs[-1].split(), "--check").ok

    pnpm.write_text(pnpm.read_text().replace("links", "hoisting"))
    assert not run(home, "claude", "--check").ok
    pnpm.unlink()
    run(home, "claude")
    assert rules(home, "AGENTS.md") == "Ours\n"
    assert not (home.project / "CLAUDE.md").exists()


def test_the_import_stays_once_the_person_writes_in_the_file(home, pnpm):
    home.write("AGENTS.md", "Ours\n")
    run(home, "claude")
    home.write("CLAUDE.md", rules(home, "CLAUDE.md") + "Mine\n")
    pnpm.unlink()
    run(home, "claude")
    assert "@AGENTS.md" in rules(home, "CLAUDE.md")


@pytest.mark.parametrize(("own", "copies"), [("See @AGENTS.md.\n", 0), ("Not `@AGENTS.md`\n", 1)])
def test_a_claude_md_that_the_person_wrote_gains_no_import(home, pnpm, own, copies):
    home.write("CLAUDE.md", own)
    run(home, "claude", "agents")
    text = rules(home, "CLAUDE.md")
    assert (text.count("@AGENTS.md"), text.count("Use pnpm")) == (1, copies)


@pytest.mark.parametrize(("target", "hidden"), [("agents", "CLAUDE.md"), ("copilot", "AGENTS.md")])
def test_a_new_file_points_to_the_one_that_it_hides_from_opencode_or_zed(
    home, pnpm, target, hidden
):
    home.write(hidden, "Ours\n")
    run(home, target)
    assert f"are in `{hidden}`" in rules(home, RULE_FILES[target])
    assert run(home, target, "--check").ok


@pytest.mark.parametrize("words", [[], ["--check"]])
def test_a_file_that_codex_would_cut_gets_a_warning(home, pnpm, words):
    assert run(home, *words).warnings == []
    home.write("AGENTS.md", "é" * 16_300 + "\n")
    [warning] = run(home, *words).warnings
    assert "Codex" in warning and "32 KiB" in warning


def test_invisible_text_is_not_exported_and_hides_no_secret(home):
    token = "ghp_" + "aB3dE5gH7jK9" * 3
    memory(home, "a", f"Use\U000e0041 {token[:9]}\U000e0020{token[9:]}", title="A", type="gotcha")
    run(home)
    assert "  Use [redacted]\n" in rules(home, "AGENTS.md")


@pytest.mark.parametrize("scope", ["local", "global"])
def test_a_private_link_changes_no_export(home, cli, pnpm, scope):
    cli("export")
    mine = cli("add", "I use npm", *(["--global"] if scope == "global" else []))["id"]
    cli("link", mine, "pnpm", "--type", "supersedes")
    assert "superseded" in cli("show", "pnpm")["flags"]
    cli("export", "--check")
    assert cli("export", "--include-local")["memories"] == ["pnpm"]


def test_a_private_memory_with_a_team_memorys_id_changes_no_export(home, cli, pnpm):
    with Store(home.host) as store:
        memory(home, "npm", "Use npm.", store.folder("local"))
    memory(home, "pnpm", "Use pnpm.", type="convention", linked_from='["supersedes:npm"]')
    assert cli("export")["memories"] == ["pnpm"]
    memory(home, "npm", "Use npm.", type="convention")
    assert cli("export")["memories"] == ["npm"]


def test_the_export_does_not_change_with_the_clock(home, cli, pnpm, monkeypatch):
    until = {"type": "convention", "expires": "2999-01-01", "links": '["supersedes:pnpm"]'}
    memory(home, "freeze", "Use npm for now.", **until)
    assert "freeze was left out: it expires" in cli.run("export").err
    monkeypatch.setattr("time.time", lambda: 2.0**35)
    assert cli("export", "--check")["memories"] == ["pnpm"]


@pytest.mark.parametrize(("personal", "target"), [("CLAUDE.md", "agents"), ("AGENTS.md", "claude")])
def test_a_file_that_git_ignores_changes_no_export(home, cli, pnpm, personal, target):
    home.write(".git/info/exclude", f"{personal}\n")
    mine = home.write(personal, "Call me Sam.\n")
    assert f"in place of your {personal}" in cli.run("export", target).err
    assert "in place of" not in cli.run("export", target, "--check").err
    mine.unlink()
    cli("export", target, "--check")
