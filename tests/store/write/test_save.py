"""Adding and updating memories."""

import re
from pathlib import Path

import pytest


def test_add_returns_the_memory_with_every_documented_field(home, cli):
    home.write("src/a.py", "x")
    memory = cli(
        *("add", "Use pnpm", "npm breaks links.", "--type", "convention", "--tags", "a,b"),
        *("--files", "src/a.py", "--pin", "--guard", "warn", "--meta", "k=v", "--team"),
    )
    assert memory == {**cli("show", "use-pnpm"), "related": []}
    assert re.fullmatch(r"\d{4}-\d\d-\d\d-use-pnpm", memory["id"])
    assert Path(memory["path"]) == home.project / ".agentmem" / f"{memory['id']}.md"
    wanted = {
        "type": "convention",
        "scope": "team",
        "tags": ["a", "b"],
        "files": ["src/a.py"],
        "pinned": True,
        "guard": "warn",
        "metadata": {"k": "v"},
        "links": [],
        "flags": [],
        "agent": None,
        "updated": None,
        "expires": None,
        "content": "npm breaks links.",
    }
    assert {key: memory[key] for key in wanted} == wanted


def test_content_from_stdin_is_verbatim_and_gives_the_title(cli):
    content = "Run migrate first, e.g. by hand. Then deploy.\r\n\n  ---\n\n"
    memory = cli("show", cli("add", "-", stdin=content.encode())["id"])
    assert (memory["title"], memory["content"]) == ("Run migrate first, e.g. by hand", content)


def test_a_newer_fact_points_out_the_old_one_and_can_supersede_it(cli):
    old = cli("add", "staging DB is on 5433")["id"]
    new = cli("add", "staging DB is on 6543")
    assert [memory["id"] for memory in new["related"]] == [old]

    cli("link", new["id"], old, "--type", "supersedes")
    assert cli.titles("recall", "which port is the staging DB on?") == ["staging DB is on 6543"]
    assert cli("show", old)["flags"] == ["superseded"]


def test_memories_on_the_same_file_are_related(cli):
    cli("add", "Alpha", "--files", "db/**")
    cli("add", "Gamma", "--files", "web/a.ts")
    assert [m["title"] for m in cli("add", "Beta", "--files", "db/a.sql")["related"]] == ["Alpha"]


def test_name_sets_the_id_and_updates_only_that_memory(cli):
    cli("add", "Deploy steps", "old", "--name", "deploy-steps", "--tags", "ops")
    cli("add", "Deploy", "other", "--name", "deploy")
    updated = cli("add", "Deploy steps", "new", "--name", "deploy-steps")
    assert (updated["id"], updated["content"], updated["tags"]) == ("deploy-steps", "new", ["ops"])
    assert cli("list")["total"] == 2


@pytest.mark.parametrize("name", ["../up", "a/b", "NUL", "README", ".hidden", "a:b"])
def test_a_name_is_never_a_path(cli, name):
    assert "cannot be an id" in cli.error("add", "x", "--name", name)["message"]


def test_reading_changes_no_byte_and_pinning_only_two_lines(home, cli):
    text = "---\ntitle: Deploy: blue\n# keep\nversion: 1.10\ncountry: no\nmode: 0755\n---\nGreen.\n"
    path = home.write(".agentmem/deploy.md", text)
    home.write(".agentmem/README.md", "About deploy notes")
    assert cli.titles("search", "deploy") == ["Deploy: blue"]
    assert path.read_text() == text

    today = cli("pin", "deploy")["updated"]
    assert path.read_text() == text.replace("0755\n", f"0755\nupdated: {today}\npinned: true\n")


def test_edit_merges_metadata_and_clears_with_empty_values(cli):
    cli("add", "Fact", "--meta", "a=1", "--meta", "b=2", "--tags", "x", "--ttl", "1d")
    memory = cli("edit", "fact", "--meta", "a=", "--meta", "c=3", "--tags", "", "--ttl", "never")
    assert (memory["metadata"], memory["tags"], memory["expires"]) == (
        {"b": "2", "c": "3"},
        [],
        None,
    )


def test_files_are_taken_from_where_the_person_stands(home, cli):
    source = home.write("src/a.py", "x")
    home.write("top.txt", "x")
    home.write("docs/b.md", "only at the root")
    memory = cli.at(source.parent)("add", "x", "--files", f"a.py,../top.txt,{source},docs\\b.md")
    assert memory["files"] == ["src/a.py", "top.txt", "docs/b.md"]
    assert "outside the project" in cli.error("add", "y", "--files", "../../x")["message"]


def test_a_title_made_from_the_content_follows_it(cli):
    cli("add", "Staging is on 5433.")
    cli("add", "Port", "Staging is on 5433.")
    assert (
        cli("edit", "staging", "--content", "Staging is on 6543.")["title"] == "Staging is on 6543"
    )
    assert cli("edit", "port", "--content", "Staging is on 6543.")["title"] == "Port"


def test_name_never_reaches_into_another_scope(cli):
    shared = cli("add", "Deploy", "For the team", "--team")
    assert "team scope" in cli.error("add", "Private", "--name", shared["id"])["message"]
    assert cli("add", "Private", "--name", "deploy")["scope"] == "local"
    assert cli("show", shared["id"])["content"] == "For the team"
