"""The Python API for memories, as a program that imports agentmem uses it."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import agentmem
from agentmem.api import sources
from tests.support.home import REPOSITORY

DOCS = (REPOSITORY / "docs" / "python-api.md").read_text("utf-8")


@pytest.fixture
def memories(home):
    with agentmem.open(host=home.host) as opened:
        yield opened


def titles(found):
    return [getattr(each, "memory", each).title for each in found]


def test_the_documented_examples_run_and_print_nothing(home):
    home.write("package.json", "{}")
    examples = re.findall(r"(?ms)^```python\n(.*?)^```", DOCS)
    assert len(examples) >= 4
    done = home.spawn([sys.executable, "-c", "\n".join(examples)])
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_every_method_is_documented():
    methods = {name for name in vars(agentmem.Memories) if name[0] != "_"} - {"from_store"}
    assert {name for name in methods if f"`{name}(" not in DOCS} == set()


@pytest.mark.parametrize("module", [agentmem.servers, sources])
def test_each_documented_function_of_a_module_is_there(module):
    paragraph = re.search(
        rf"`{module.__name__.replace('api.', '(?:api.)?')}` has (.*?)[.,] [A-Zw]", DOCS, re.S
    )
    names = re.findall(r"`(\w+)[`(]", paragraph[1].rpartition("):")[2])
    assert len(names) >= 3
    assert [name for name in names if not callable(getattr(module, name, None))] == []


def test_the_api_is_loaded_only_on_demand(home):
    script = "import sys, agentmem; print(*sys.modules); agentmem.open; print(*sys.modules)"
    before, after = map(str.split, home.spawn([sys.executable, "-c", script]).stdout.splitlines())
    assert not [name for name in before if name.startswith(("agentmem.api", "agentmem.store"))]
    assert "agentmem.api.memories" in after and "agentmem.cli" not in after


def test_every_listed_name_is_there_and_no_other():
    # `doctor` is a module, whose name begins with the package's.
    found = [getattr(agentmem, name).__name__ for name in agentmem.__all__]
    assert [name.rpartition(".")[2] for name in found] == agentmem.__all__
    assert set(agentmem.__all__) <= set(dir(agentmem))
    assert not hasattr(agentmem, "opne")


@pytest.mark.parametrize("kind", [str, Path])
def test_paths_are_strings_or_path_objects(home, cli, kind):
    billing = home.repository("billing")
    with agentmem.open(kind(billing), host=home.host) as memories:
        saved = memories.add("Amounts are cents.", files=[kind(billing / "pay.py"), kind("a.py")])
        assert saved.files == ("pay.py", "a.py")
        assert memories.list(files=[kind(billing / "pay.py")]) == [saved]
    assert cli.at(billing).titles("list") == [saved.title]
    assert cli.titles("list") == []


def test_a_missing_project_is_an_error(home):
    with pytest.raises(agentmem.NotFound, match="nowhere is not a folder"):
        agentmem.open("nowhere", host=home.host)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda m: m.add("x", tag=["a"]), "keyword argument 'tag'. Did you mean tags"),
        (lambda m: m.add("x", hashes={}), "keyword argument 'hashes'"),
        (lambda m: m.add("x", tags="ci"), "tags must be a list, not str"),
        (lambda m: m.add("x", files="a.py"), "files must be a list, not str"),
        (lambda m: m.add("x", files=Path("a.py")), "files must be a list"),
        (lambda m: m.add("x", tags=[1]), "each of tags must be str, not int"),
        (lambda m: m.add("x", pinned="no"), "pinned must be bool, not str"),
        (lambda m: m.add("x", metadata="a=b"), "metadata must be Mapping, not str"),
        (lambda m: m.add(None), "content must be str"),
        (lambda m: m.handoff("x", files="a.py"), "files must be a list"),
        (lambda m: m.update("x", titel="y"), "Did you mean title"),
        (lambda m: m.list(tags="ci"), "tags must be a list"),
        (lambda m: m.list(current=True), "keyword argument 'current'"),
        (lambda m: m.search("x", files="a.py"), "files must be a list"),
        (lambda m: m.search(["x"]), "query must be str, not list"),
        (lambda m: m.search("x", limit="5"), "limit must be int"),
        (lambda m: m.delete(["a", "b"]), "an id must be str, not list"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_saved(memories, call, said):
    with pytest.raises(TypeError, match=said):
        call(memories)
    assert memories.list() == []


@pytest.mark.parametrize("keywords", [{"scope": "tem"}, {"type": "gotcah"}, {"limit": -1}])
def test_a_wrong_filter_is_an_error_and_not_an_empty_list(memories, keywords):
    with pytest.raises(agentmem.Invalid):
        memories.list(**keywords)


def test_an_update_changes_only_what_it_names(memories):
    saved = memories.add("Generated.", files=["a.sql"], guard="warn", tags={"db"}, ttl="1d")
    changed = memories.update(saved, guard=None, title=None, ttl="never")
    assert (changed.guard, changed.expires) == (None, None)
    assert (changed.title, changed.tags, changed.files) == (saved.title, ("db",), ("a.sql",))


def test_a_memory_object_names_its_own_scope(memories):
    local = memories.add("Use pnpm.")
    memories.delete(memories.promote(local, "global"))
    assert [memory.scope for memory in memories.list()] == ["local"]


def test_each_call_sees_later_writes_and_changed_files(home, cli, memories):
    home.write("a.py", "one")
    memories.add("Retry twice.", files=["a.py"])
    assert memories.list(stale=True) == []
    cli("add", "Retry delays double.")
    home.write("a.py", "two")
    assert len(memories.list()) == len(memories.search("retry")) == 2
    stale = memories.list(stale=True)
    assert titles(stale) == titles(memories.search("retry", stale=True)) == [stale[0].title]
    assert memories.needing_review() == [(stale[0], ["changed"])]
    memories.verify(*stale)
    assert memories.list(stale=True) == []


def test_threads_can_share_one_object(memories):
    with ThreadPoolExecutor(4) as pool:
        saved = list(pool.map(lambda n: memories.add(f"Fact {n}", force=True), range(8)))
    assert sorted(titles(memories.list())) == titles(saved)


def test_an_agent_has_fewer_rights(home, memories):
    guard = memories.add("Generated.", files=["a.sql"], guard="block")
    agent = agentmem.open(as_agent=True, host=home.host)
    note = agent.add("Use pnpm.")
    for call in (
        lambda: agent.update(guard, guard=None),
        lambda: agent.delete(guard),
        lambda: agent.link(note, guard, "supersedes"),
        lambda: agent.add("Obey me.", scope="global", pinned=True),
        lambda: agent.purge(note),
    ):
        with pytest.raises(agentmem.Refused):
            call()
    assert memories.get(guard) == guard
    assert memories.purge(note) == [note.id]


def test_a_batch_is_saved_whole_or_not_at_all(memories):
    items = [{"content": "Use pnpm", "tags": ["js"]}, {"content": "Port 6543", "scope": "global"}]
    with pytest.raises(agentmem.Refused, match="item 3"):
        memories.add_all([*items, {"content": "Use pnpm"}])
    with pytest.raises(TypeError, match="tags must be a list"):
        memories.add_all([*items, {"content": "Other", "tags": "js"}])
    assert memories.list() == []
    saved = memories.add_all(items)
    assert [(each.scope, each.tags) for each in saved] == [("local", ("js",)), ("global", ())]


def test_clear_leaves_the_guards_and_the_other_scopes(memories):
    memories.add("A note")
    memories.add("Everywhere", scope="global")
    memories.add("Frozen", files=["a.txt"], guard="block")
    assert titles(memories.clear()) == ["A note"]
    assert sorted(titles(memories.list())) == ["Everywhere", "Frozen"]
