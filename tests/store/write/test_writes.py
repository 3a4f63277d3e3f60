"""Adding, changing, deleting and restoring."""

import os
import re
import time
from pathlib import Path

import pytest

from tests.support.home import snapshot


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


def test_awkward_titles_get_ids_that_are_file_names_everywhere(cli):
    titles = [
        "C++ style",
        "C# style",
        "C style",
        "🎉🎉",
        "🚀",
        "数据库",
        "连接池",
        "CON",
        "x" * 400,
        "../../up",
    ]
    ids = [cli("add", title, "text")["id"] for title in titles]
    assert len(set(ids)) == len(titles)
    assert all(re.fullmatch(r"[a-z0-9-]{12,80}", each) for each in ids)
    assert [cli("show", each)["title"] for each in ids] == titles


@pytest.mark.parametrize("again", ["use PNPM for installs!", "Always use pnpm for installing"])
def test_a_near_duplicate_is_refused_with_the_existing_id(cli, again):
    first = cli("add", "Use pnpm for installs", "a")["id"]
    assert first in cli.error("add", again, "b")["message"]
    assert cli("add", again, "b", "--force")["id"] != first


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use pnpm", "Do not use pnpm"),
        ("Use pnpm not npm", "Use npm not pnpm"),
        ("Node 20", "Node 22"),
        ("Plan A", "Plan B"),
        ("Web calls api", "Api calls web"),
        ("Keep x > 5", "Keep x < 5"),
    ],
)
def test_titles_that_say_different_things_are_both_saved(cli, one, other):
    cli("add", one, "a")
    cli("add", other, "b")
    assert cli("list")["total"] == 2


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


def test_a_memory_is_named_by_a_prefix_or_its_slug(cli):
    first, second = (cli("add", title)["id"] for title in ("Use pnpm", "Use pnpm workspaces"))
    assert cli("show", "use-pnpm")["id"] == first
    assert cli("show", second[:-4])["id"] == second
    assert cli.error("show", "use-p")["code"] == "ambiguous"
    for command in (["show"], ["rm"], ["edit", "--title", "x"]):
        assert f"Did you mean {first}" in cli.error(*command, "use-pmpn")["message"]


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
    memory = cli.at(source.parent)("add", "x", "--files", f"a.py,../top.txt,{source},docs\\b.md")
    assert memory["files"] == ["src/a.py", "top.txt", "docs/b.md"]
    assert "outside the project" in cli.error("add", "y", "--files", "../../x")["message"]


def test_restore_undoes_an_update_and_a_delete(cli):
    path = Path(cli("add", "Fact", "first", "--team")["path"])
    original = path.read_bytes()
    cli("edit", "fact", "--content", "second")
    cli("restore", "fact")
    assert path.read_bytes() == original

    cli("rm", "fact")
    assert cli("list")["total"] == 0
    assert cli("restore", "fact")["scope"] == "team"
    assert path.read_bytes() == original


def test_rm_removes_all_or_none(cli):
    cli("add", "Fact")
    cli.error("rm", "fact", "missing")
    assert cli.titles("list") == ["Fact"]


@pytest.mark.parametrize("deleted_first", [False, True])
def test_purge_leaves_no_trace(home, cli, deleted_first):
    cli("add", "Zanzibar plan", "zanzibar one", "--global")
    cli("add", "Other")
    cli("edit", "zanzibar", "--content", "zanzibar two")
    cli("link", "other", "zanzibar")
    cli("show", "zanzibar")
    cli.context("prompt", prompt="what is the zanzibar plan?")
    cli.at(home.repository("second"))("search", "zanzibar")
    if deleted_first:
        cli("rm", "zanzibar")

    cli("rm", "zanzibar", "--purge")
    assert cli.titles("list") == ["Other"]
    assert [k for k, v in snapshot(home.path).items() if "zanzibar" in f"{k}{v}".lower()] == []


def test_an_expired_memory_is_hidden_then_collected(home, cli, monkeypatch):
    cli("add", "Freeze deploys", "--ttl", "90s")
    cli("add", "Pinned freeze", "--ttl", "90s", "--pin")
    assert cli("list")["total"] == 2
    later = time.time() + 100
    monkeypatch.setattr(time, "time", lambda: later)

    assert cli.titles("list") == cli.titles("search", "freeze") == []
    assert {m["flags"][0] for m in cli("list", "--include-expired")["memories"]} == {"expired"}
    assert cli("stats")["expired"] == 2
    assert len(cli("gc")["expired"]) == 1
    assert cli.titles("list", "--include-expired") == ["Pinned freeze"]

    later += 31 * 86400
    assert cli("gc")["emptied"] == 1
    assert "in the trash" in cli.error("restore", "freeze-deploys")["message"]


def test_gc_days_trashes_only_unused_plain_local_memories(home, cli):
    local = Path(cli("path")["local"])
    old = "---\ndate: 2020-01-01\n{}\n---\n{}"
    for name, extra in {
        "idle": "",
        "read": "",
        "pin": "pinned: true",
        "guard": "guard: warn\nfiles: a",
    }.items():
        home.write(local / f"{name}.md", old.format(extra, name))
    home.write(".agentmem/team.md", old.format("", "team"))
    cli("add", "fresh")
    cli("show", "read")

    assert set(cli("stats")["unused"]) == {"idle", "pin", "guard", "team"}
    assert cli("gc", "--days", "30")["unused"] == ["idle"]


def test_filters_and_paging(cli):
    for number in range(5):
        cli("add", f"Fact {number}", "--tags", "all,Even" if number % 2 == 0 else "all")
    cli("add", "Trap", "--type", "gotcha", "--files", "db/**", "--global")

    page = cli("list", "--tags", "all,even", "--limit", "2", "--offset", "1")
    assert ([m["title"] for m in page["memories"]], page["total"]) == (["Fact 2", "Fact 0"], 3)
    for wanted in (["--type", "gotcha"], ["--scope", "global"], ["--files", "db/x/a.sql"]):
        assert cli.titles("list", *wanted) == cli.titles("search", "trap fact", *wanted) == ["Trap"]


def test_a_hand_edit_shows_at_once_even_with_the_same_size_and_mtime(cli):
    path = Path(cli("add", "Port", "alpha")["path"])
    for old, new in (("alpha", "gamma"), ("gamma", "delta")):
        before = path.stat()
        path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
        if os.name != "nt":  # which has no ctime to tell by
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert (cli.titles("search", new), cli.titles("search", old)) == (["Port"], [])
        time.sleep(0.05)  # the second edit meets a settled cache
        cli("list")


def test_an_unreadable_file_is_named_and_hides_nothing(home, cli):
    cli("add", "Good")
    bad = home.write(".agentmem/bad.md", "Intro\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> x\n")
    done = cli.run("list")
    assert "Good" in done.out
    assert "bad.md: line 2: merge-conflict markers" in done.err
    assert "line 2" in cli.error("pin", "bad")["message"]
    assert "theirs" not in cli.context("session-start", source="startup")

    cli("rm", "bad")
    cli("restore", "bad")
    assert "theirs" in bad.read_text()


def test_search_across_projects_needs_the_allow_list(home, cli):
    for name in ("billing", "private"):
        cli.at(home.repository(name))("add", f"Retry webhooks in {name}", "--files", "x.py")
    assert "search.projects" in cli.error("search", "webhooks", "--all-projects")["message"]

    cli("config", "search.projects", "billing")
    [found] = cli("search", "webhooks", "--all-projects")["memories"]
    assert (found["title"], found["flags"]) == ("Retry webhooks in billing", [])
    assert found["project"].startswith("billing-")
    assert cli.titles("search", "webhooks") == []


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


def test_each_restore_goes_one_text_further_back_and_none_is_lost(cli):
    cli("add", "Fact", "1")
    for content in "23":
        cli("edit", "fact", "--content", content)
    assert [cli("restore", "fact")["content"] for _ in range(4)] == ["2", "1", "3", "2"]


def test_purge_takes_the_global_copy_too(cli):
    cli("add", "Fact")
    cli("promote", "fact", "--to", "global")
    cli("rm", "fact", "--purge")
    assert cli.titles("list") == []


def test_a_removal_that_cannot_be_done_changes_and_blocks_nothing(home, cli):
    cli("add", "Fact")
    (home.project / ".agentmem/folder.md").mkdir(parents=True)
    assert "is a folder" in cli.error("rm", "fact", "folder")["message"]
    cli("add", "Next")
    assert cli.titles("list") == ["Next", "Fact"]


@pytest.mark.parametrize("wanted", ["src", "src/*.py", "*.py", "src/a.py"])
def test_the_files_filter_takes_folders_and_globs(cli, wanted):
    cli("add", "Inside", "--files", "src/a.py::f")
    cli("add", "Outside", "--files", "src2/a.txt")
    assert cli.titles("list", "--files", wanted) == ["Inside"]
