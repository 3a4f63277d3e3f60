"""File guards hold through other tools, in submodules, after renames, and with a broken store."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmem.store import globs
from tests.support.home import AGENTMEM
from tests.support.offline import UNSHARE


def test_the_shell_and_edit_tools_of_each_agent(home, cli, guard):
    assert cli.decision("PowerShell", command="Remove-Item db/schema.sql") == "deny"
    assert cli.decision("edit_files", agent="vscode", files=["db/schema.sql"]) == "deny"
    shell = {"hook_event_name": "beforeShellExecution", "command": "rm db/schema.sql"}
    reply = cli.hook("pre-shell", agent="cursor", workspace_roots=[str(home.project)], **shell)
    assert reply["permission"] == "deny"


def test_another_servers_file_tools(cli, guard):
    cli("add", "No prints", "--guard", "block", "--text", "print(", "--reads", ".env")
    sql = "db/schema.sql"
    for tool, arguments, expected in [
        ("write_file", {"path": sql, "content": ""}, "deny"),
        ("edit_file", {"path": sql, "edits": [{"oldText": "x", "newText": "y"}]}, "deny"),
        ("edit_file", {"path": "a.py", "edits": [{"oldText": "x", "newText": "print(x)"}]}, "deny"),
        ("move_file", {"source": "db", "destination": "old"}, "deny"),
        ("copy_file", {"source": "a", "destination": sql}, "deny"),
        ("deleteFiles", {"filePaths": ["a", sql]}, "deny"),
        ("replace_symbol_body", {"relative_path": sql, "name_path": "a"}, "deny"),
        ("read_multiple_files", {"paths": [".env"]}, "deny"),
        ("search_replace", {"file_path": sql}, "deny"),
        ("find_and_replace", {"path": sql}, "deny"),
        ("findAndDelete", {"path": sql}, "deny"),
        ("preview_replace", {"path": sql}, None),
        ("get_file_contents", {"path": ".env"}, "deny"),
        ("get_file_info", {"path": ".env"}, None),
        ("read_text_file", {"path": sql}, None),
        ("get_update_info", {"path": sql}, None),
        ("copy_file", {"source": sql, "destination": "a"}, None),
        ("edit_file", {"path": sql, "dryRun": True}, None),
        ("replace_in_files", {"path": "."}, None),
        ("create_or_update_file", {"owner": "acme", "repo": "other", "path": sql}, None),
        ("write_file", {"path": 7}, None),
    ]:
        assert cli.decision(f"mcp__write__{tool}", **arguments) == expected, (tool, arguments)


def test_a_search_and_replace_tool_meets_guards_on_text(cli):
    cli("add", "No prints", "--guard", "block", "--text", "print(")
    for old, new in (("old_string", "new_string"), ("search", "replace"), ("find", "replace")):
        edit = {"path": "a.py", old: "pass", new: "print(1)"}
        assert cli.decision("mcp__files__search_replace", **edit) == "deny", old


def test_wrappers_formatters_and_dry_runs(cli, guard):
    for command, expected in {
        "uv run sed -i s/a/b/ db/schema.sql": "deny",
        "pnpm exec prettier --write db/schema.sql": "deny",
        "python -m sqlfluff fix db/schema.sql": "deny",
        'cd "$ELSEWHERE"; cd -; rm db/schema.sql': "deny",
        'cd "$ELSEWHERE" && cd db && rm schema.sql': None,
        "prettier --write .": None,
        "black --check db/schema.sql": None,
        "rsync -avn template/ db/": None,
        "Remove-Item db/schema.sql -WhatIf": None,
        "patch -o new.sql db/schema.sql < fix.diff": None,
    }.items():
        assert cli.runs(command) == expected, command


def test_git_bash_escapes_a_space_on_windows(home, cli, guard):
    cli.host = cli.host._replace(system="windows")
    path = home.project.as_posix()
    path = f"/{path[0].lower()}{path[2:].lower()}" if os.name == "nt" else path
    assert " " in path
    assert cli.runs("echo x > " + path.replace(" ", "\\ ") + "/db/a.sql") == "deny"
    assert cli.runs("Remove-Item db\\ -Recurse") == "deny"


def test_a_session_in_a_submodule_has_the_guards_around_it(home, cli):
    library = home.repository("library")
    (library / "a.c").write_text("")
    home.commit(cwd=library)
    home.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor/lib")
    cli("add", "Vendored", "--team", "--guard", "block", "--files", "vendor/**/*.c")
    inside = cli.at(home.project / "vendor/lib")
    assert inside.edits("a.c") == inside.runs("rm a.c") == "deny"
    assert inside.edits("notes.txt") is None

    call = {"tool_name": "Bash", "tool_input": {"command": "make"}}
    inside.hook("pre-tool", **call)
    home.write("vendor/lib/a.c", "changed")
    assert "changed vendor/lib/a.c" in inside.context("post-tool", **call)
    home.commit(cwd=inside.host.cwd)
    cli.hook("pre-tool", **call)
    home.git("checkout", "-q", "HEAD~1", cwd=inside.host.cwd)
    assert cli.hook("post-tool", **call) == {}


def test_a_sparse_checkout_without_the_team_folder_is_told(home, cli, guard):
    home.commit()
    home.git("sparse-checkout", "set", "src")
    advice = "git sparse-checkout add .agentmem"
    assert advice in cli.hook("session-start")["systemMessage"]
    assert advice in cli.run("doctor").out
    home.git(*advice.split()[1:])
    assert advice not in str(cli.hook("session-start", session="two"))
    assert cli.edits("db/new.sql") == "deny"


def test_a_guard_follows_a_rename(home, cli, guard):
    home.write("my lock.json", "a lock")
    home.write("db/schema.sql", "a schema")
    home.commit()
    home.git("mv", "my lock.json", "new lock.json")
    assert cli.edits("new lock.json") == "deny"
    home.git("mv", "db", "database")
    home.commit()
    assert cli.edits("new lock.json") == cli.edits("database/other.sql") == "deny"
    assert cli.edits("database/notes.txt") is None


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_team_guards_hold_when_the_store_cannot_be_read(home, cli, guard):
    as_a_user = []
    if os.geteuid() == 0:  # root reads everything
        as_a_user = [UNSHARE, "--user"]
        if not as_a_user[0] or home.spawn([*as_a_user, "true"]).returncode:
            pytest.skip("root cannot give up its rights here")
    home.git("remote", "add", "origin", "https://example.com/acme/shop.git")
    cli("add", "Private", "--guard", "block", "--files", "private.txt")

    def hook(event_name, tool="Write", **arguments):
        sent = {"cwd": str(home.project), "tool_name": tool, "tool_input": arguments}
        argv = [*as_a_user, AGENTMEM, "hook", "claude", event_name]
        return home.spawn(argv, stdin=json.dumps(sent)).stdout

    cli.host.store_dir.chmod(0)
    try:
        assert "deny" in hook("pre-tool", file_path="db/schema.sql")
        assert "deny" not in hook("pre-tool", file_path="private.txt")
        hook("pre-tool", "Bash", command="make")
        home.write("db/schema.sql", "made")
        assert "changed db/schema.sql" in hook("post-tool", "Bash", command="make")
        assert "agentmem doctor" in hook("session-start")
    finally:
        cli.host.store_dir.chmod(0o700)


@pytest.mark.parametrize("target", ["node_modules", "node_modules/*"])
def test_guards_are_not_tried_on_every_file_of_a_folder(home, cli, monkeypatch, target):
    for number in range(10):
        home.write(
            f".agentmem/g{number}.md", f"---\nguard: block\nfiles: ['**/*.g{number}.ts']\n---\n"
        )
        for name in "abcde":
            home.write(f"node_modules/p{number}/{name}.ts", "")
    tried, covers = [], globs.covers
    monkeypatch.setattr(globs, "covers", lambda *pair: tried.append(pair) or covers(*pair))
    assert cli.runs(f"rm -rf {target}") is None
    home.write("node_modules/p3/a.g7.ts", "")
    assert cli.runs(f"rm -rf {target}") == "deny" and 0 < len(tried) < 10


def texts(*pieces):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=6).map("".join)


@given(texts("a", "b", "/", "*", "**", "?", "{a,b/}"), st.lists(texts("a", "b", "/"), max_size=8))
def test_a_path_set_finds_what_trying_every_path_finds(entry, paths):
    expected = {path for path in paths if globs.covers(entry, path)}
    assert set(globs.PathSet(paths).covered_by([entry])) == expected
