"""Guards hold however a file is named or written, and never stop a read."""

import os
import shutil
from pathlib import Path

import pytest

from tests.support.home import needs_git

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs symlinks and a POSIX shell")


def test_the_memory_is_the_reason(cli, guard):
    reply = cli.hook("pre-tool", tool_name="Write", tool_input={"file_path": "db/new.sql"})
    reason = reply["hookSpecificOutput"]["permissionDecisionReason"]
    assert "db/new.sql is guarded" in reason
    assert "Run make schema." in reason
    assert cli("stats")["usage"][0]["by_kind"] == {"guard": 1}
    assert cli.edits("src/app.py") is cli.decision("Read", file_path="db/schema.sql") is None


def test_every_spelling_of_a_path(home, cli, guard):
    below = cli.at(home.project / "src")
    assert cli.edits(home.project / "db/schema.sql") == "deny"
    assert cli.edits("src/../db/./schema.sql") == cli.edits("db\\schema.sql") == "deny"
    assert below.edits("../db/schema.sql") == "deny"
    assert below.edits("db/schema.sql") is None
    assert cli.at(home.repository("other")).edits(home.project / "db/schema.sql") == "deny"


def test_case_counts_only_on_a_case_sensitive_system(cli, guard):
    for system, expected in (("linux", None), ("macos", "deny"), ("windows", "deny")):
        cli.host = cli.host._replace(system=system)
        assert cli.edits("DB/New.SQL") == expected


@posix_only
def test_links_lead_to_the_guard(home, cli, guard):
    (home.project / "alias").symlink_to("db")
    (home.project / "src/short.txt").symlink_to("../db/schema.sql")
    (home.project / "hard").hardlink_to(home.project / "my lock.json")
    (home.path / "linked").symlink_to(home.project)
    for path in ("alias/new.sql", "src/short.txt", "hard", home.path / "linked/db/schema.sql"):
        assert cli.edits(path) == "deny", path
    assert cli.at(home.path / "linked").edits("db/new.sql") == "deny"

    cli("add", "Through a link", "--guard", "block", "--files", "alias/*.txt")
    assert cli.edits("db/notes.txt") == "deny"


@pytest.mark.parametrize(
    "lines",
    [
        "*** Update File: src/app.py\n@@\n*** Delete File: db/schema.sql",
        "*** Update File: src/app.py\n*** Move to: db/app.sql",
        "*** Update File: db/schema.sql\n*** Move to: src/schema.txt",
    ],
)
def test_patches_and_renames(cli, guard, lines):
    patch = f"*** Begin Patch\n{lines}\n*** End Patch"
    assert cli.decision("apply_patch", agent="codex", command=patch) == "deny"


def test_an_agent_cannot_weaken_a_guard_through_files_or_the_cli(home, cli, guard):
    cli("add", "Plain note")
    private = cli("add", "Private", "--guard", "warn", "--files", "x")
    assert cli.edits(guard["path"]) == cli.edits(private["path"]) == "deny"
    for command in (
        "rm -r .agentmem",
        "rm -rf ~/.agentmem",
        "agentmem rm plain-note generated",
        f"agentmem --json edit {guard['id']} --guard none",
        "python -m agentmem forget gener",
        "agentmem add new --name=generated --guard none",
        f"cd .. && agentmem --project {home.project.name} rm team:generated",
    ):
        assert cli.runs(command) == "deny", command
    assert cli.runs("agentmem rm plain-note") is cli.runs("agentmem add generated") is None


def test_warn_asks_where_the_agent_can_and_else_waits_for_the_person(cli):
    cli("add", "Careful", "--guard", "warn", "--files", "a.txt")
    assert cli.edits("a.txt") == "ask"

    def codex_edits():
        return cli.decision("Bash", agent="codex", command="rm a.txt")

    cli.hook("prompt", agent="codex", prompt="tidy up")
    assert codex_edits() == codex_edits() == "deny"
    cli.hook("prompt", agent="codex", session="another", prompt="yes")
    assert codex_edits() == "deny"
    cli.hook("prompt", agent="codex", prompt="yes, go ahead")
    assert codex_edits() is None


def test_a_guard_needs_no_cache_and_follows_its_file(home, cli, guard):
    path = Path(guard["path"])
    text = path.read_text()
    cli("list")
    path.write_text(text.replace("guard: block", "guard: none"))
    assert cli.edits("db/schema.sql") is None

    shutil.rmtree(cli.host.cache_dir)
    path.write_bytes(f"<<<<<<< HEAD\n{text}=======\nother\n>>>>>>> x\n".encode("utf-16"))
    assert cli.edits("db/schema.sql") == "deny"
    assert not cli.host.cache_dir.exists()

    path.write_text(text.replace("guard:", "expires: 2020-01-01\nguard:"))
    assert cli.edits("db/schema.sql") is None


@needs_git
def test_an_ignored_folder_can_go_unless_a_guard_names_it(home, cli):
    home.write(".gitignore", "node_modules\n")
    for folder in ("node_modules", "web"):
        home.write(f"{folder}/a/yarn.lock", "")
    cli("add", "Locks", "--guard", "block", "--files", "*.lock")
    assert (cli.runs("rm -rf node_modules"), cli.runs("rm -rf web")) == (None, "deny")
    cli("add", "Patched", "--guard", "block", "--files", "node_modules/a/*")
    assert cli.runs("rm -rf node_modules") == "deny"


def test_a_glob_is_taken_from_the_folder_where_it_was_typed(home, cli):
    below = home.write("pkg/db/a.sql", "").parents[1]
    cli.at(below)("add", "Frozen", "--guard", "block", "--files", "db/*.sql")
    assert cli.edits("pkg/db/a.sql") == "deny"
