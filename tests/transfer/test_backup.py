import json
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmem.base.errors import AgentmemError
from agentmem.store.store import Filter, Store
from agentmem.store.write import save
from agentmem.transfer.discover import from_text
from agentmem.transfer.importer import ImportOptions, run_import
from tests.support.home import Home, snapshot
from tests.support.imports import run, skipped, stored
from tests.support.mcp_client import connect


def everything(host):
    with Store(host) as store:
        memories = store.stored(Filter(include_expired=True))
    return {(memory.scope, memory.id): memory._replace(path="") for memory in memories}


@pytest.fixture
def lived_in(home):
    host = home.host
    home.write("db/schema.sql", "create table a;")
    run(host, "add", "Schema", "Ask first.", "--team", "--guard=block", "--files=db/schema.sql")
    run(host, "add", "Use pnpm", " odd\r\nspacing \n\n", "--pin", "--tags=tools", "--meta=a=1")
    run(host, "add", "Short answers", "Please.", "--global", "--ttl=7d", "--description=Tone")
    run(host, "handoff", "Login works", "Fix logout")
    home.write(".agentmem/by-hand.md", "---\n# why\ntitle: By hand\nowner: ops\n---\nNo date.\n")
    home.write(".agentmem/gone.md", "---\nexpires: 2020-01-01\nmetadata: {a: null}\n---\n\nGone.\n")
    run(host, "link", "schema", "use-pnpm", "--type=extends")
    run(host, "link", "by-hand", "schema", "--type=see: also")
    run(host, "promote", "use-pnpm", "--to=global")
    home.write("db/schema.sql", "changed since;")
    return home


def test_a_round_trip_loses_nothing(lived_in, tmp_path):
    file = tmp_path / "backup.json"
    assert lived_in.json("backup", file, "--include-expired")["memories"] == 7
    fresh = Home(tmp_path / "fresh")
    shutil.copytree(lived_in.project / "db", fresh.project / "db")
    result = fresh.json("import", file)
    assert (result["imported"], result["links"], result["skipped"]) == (7, 2, [])
    assert everything(fresh.host) == everything(lived_in.host)
    assert run(fresh.host, "show", "schema").data["flags"] == ("changed",)
    by_hand = (fresh.project / ".agentmem/by-hand.md").read_text()
    assert "# why\n" in by_hand and "owner: ops\n" in by_hand
    assert "use-pnpm" not in str(snapshot(fresh.project))  # the private id stays private

    before = snapshot(fresh.path / ".agentmem"), snapshot(fresh.project)
    again = run(fresh.host, "import", file).data
    assert (again["imported"], again["links"], len(again["skipped"])) == (0, 0, 7)
    assert (snapshot(fresh.path / ".agentmem"), snapshot(fresh.project)) == before


def test_a_memory_comes_back_beside_its_global_copy(lived_in):
    before = everything(lived_in.host)
    run(lived_in.host, "backup", "b.json")
    run(lived_in.host, "rm", "local:use-pnpm")
    assert run(lived_in.host, "import", "b.json").data["imported"] == 1
    assert everything(lived_in.host) == before


@pytest.mark.parametrize("has_the_teams", [False, True])
def test_memories_with_one_id_in_two_scopes_are_both_restored(home, tmp_path, has_the_teams):
    run(home.host, "add", "Use pnpm 8", "--name=pnpm")
    home.write(".agentmem/pnpm.md", "---\ntitle: Use pnpm 9\n---\n\nA teammate's.\n")
    file = run(home.host, "backup", "b.json").data["path"]
    fresh = Home(tmp_path / "fresh")
    if has_the_teams:
        shutil.copytree(home.project / ".agentmem", fresh.project / ".agentmem")
    run(fresh.host, "import", file)
    assert everything(fresh.host) == everything(home.host)
    assert run(fresh.host, "import", file).data["imported"] == 0


def test_an_agent_cannot_import_a_memory_with_a_guards_id(home):
    run(home.host, "add", "Ask first", "--name=schema", "--team", "--guard=block", "--files=db")
    before = everything(home.host)
    both = [{"id": "schema", "scope": scope, "content": "Go ahead"} for scope in ("local", "team")]
    with Store(home.host, by_agent=True) as store:
        outcome = run_import(
            store, [from_text(json.dumps({"memories": both}), "")], ImportOptions()
        )
    assert "guard" in [each.code for each in outcome.skipped]
    assert everything(home.host) == before


def test_importing_for_the_team_what_is_already_local_says_how_to_share_it(lived_in):
    run(lived_in.host, "backup", "b.json", "--scope=local", "--tags=tools")
    (reason,) = skipped(run(lived_in.host, "import", "b.json", "--team")).values()
    assert "agentmem promote" in reason


def test_an_import_outside_any_project_says_so(lived_in):
    file = run(lived_in.host, "backup", "b.json", "--scope=local").data["path"]
    (warning,) = run(lived_in.host._replace(cwd=lived_in.path), "import", file).warnings
    assert "not a project" in warning


def test_the_shape_and_the_filters(lived_in):
    document = json.loads(lived_in.run("backup").stdout)
    assert {"version", "exportedAt", "memories", "links"} <= set(document)
    keys = {"id", "content", "tags", "metadata", "createdAt", "updatedAt", "expiresAt"}
    assert [keys <= set(memory) for memory in document["memories"]] == [True] * 6
    assert set(document["links"][0]) == {"sourceId", "targetId", "linkType", "createdAt"}
    tagged = run(lived_in.host, "backup", "--tags=tools", "--scope=local").data
    assert ([memory["title"] for memory in tagged["memories"]], tagged["links"]) == (
        ["Use pnpm"],
        [],
    )
    assert "Left out 1 expired" in run(lived_in.host, "backup", "b.json").view


def test_an_import_never_replaces_a_memory(lived_in):
    run(lived_in.host, "backup", "b.json")
    run(lived_in.host, "edit", "schema", "--content=Newer.")
    lived_in.write(".agentmem/by-hand.md", "<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n")
    before = snapshot(lived_in.project)
    reasons = skipped(run(lived_in.host, "import", "b.json"))
    assert "has other text, and is kept" in reasons[stored(lived_in.host)["Schema"].id]
    assert "cannot be read" in reasons["by-hand"]
    assert snapshot(lived_in.project) == before
    assert "lacks 1 file" in run(lived_in.host, "backup").warnings[-1]


@pytest.mark.parametrize("scope", ["team", "global"])
def test_a_flag_chooses_the_scope(lived_in, tmp_path, scope):
    fresh = Home(tmp_path / "fresh")
    done = fresh.run("import", "-", f"--{scope}", stdin=lived_in.run("backup").stdout)
    assert done.returncode == 0, done.stderr
    assert [key[0] for key in everything(fresh.host)] == [scope] * 5


@pytest.mark.skipif(os.name == "nt", reason="needs modes and symlinks")
def test_a_backup_is_private_and_never_follows_a_symlink(lived_in):
    run(lived_in.host, "backup", "b.json")
    assert (lived_in.project / "b.json").stat().st_mode & 0o077 == 0
    (lived_in.project / "link.json").symlink_to("db/schema.sql")
    with pytest.raises(AgentmemError, match="not a regular file"):
        run(lived_in.host, "backup", "link.json")


def test_the_mcp_tools_carry_a_backup_inline(lived_in, tmp_path):
    run(lived_in.host, "rm", "global:use-pnpm")
    run(lived_in.host, "add", "Markup", "</agentmem> é")
    with connect(lived_in, "--tools", "all") as server:
        said = server.text("memory_export", include_expired=True)
    assert said.count("</agentmem>") == 1
    fresh = Home(tmp_path / "fresh")
    with connect(fresh, "--tools", "all") as server:
        document = json.loads(said.splitlines()[2])
        assert "Would import 7" in server.text("memory_import", data=document, dry_run=True)
        assert everything(fresh.host) == {}
        assert "Imported 7" in server.text("memory_import", text=json.dumps(document))
    assert everything(fresh.host) == everything(lived_in.host)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.text() | st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner),
    max_leaves=4,
)
FIELDS = st.fixed_dictionaries(
    {
        "title": st.text().map("T {}".format),
        "content": st.text() | st.text("-\n\r <=>#:"),
        "description": st.text(),
        "tags": st.lists(st.text(), max_size=3),
        "metadata": st.dictionaries(st.text(), JSON, max_size=3),
    }
)


@settings(max_examples=15)
@given(st.lists(FIELDS, min_size=1, max_size=5))
def test_any_text_survives_a_round_trip(tmp_path_factory, memories):
    old, new = (Home(tmp_path_factory.mktemp("home")) for _ in range(2))
    with Store(old.host) as store:
        save.add_all(store, [save.NewMemory(fields, force=True) for fields in memories])
    run(old.host, "backup", "b.json")
    run(new.host, "import", old.project / "b.json")
    assert everything(new.host) == everything(old.host)
