import json
import os
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmem.base.errors import AgentmemError
from agentmem.base.limits import IMPORT
from agentmem.base.markers import RULE_MARKERS
from agentmem.store.store import Store
from agentmem.store.write import transaction
from agentmem.transfer import discover
from agentmem.transfer.importer import ImportOptions, run_import
from tests.support.home import Home, snapshot
from tests.support.imports import TOKEN, links_by_title, run, skipped, stored

GOOD = {"id": "good", "scope": "local", "title": "Good", "content": "Fine."}


def document(*memories, links=()):
    return json.dumps({"version": 1, "memories": memories, "links": links})


def link(source, kind, target):
    return {"sourceId": source, "linkType": kind, "targetId": target}


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"content": None}, "no `content`"),
        ({"content": ["a"]}, "`content` must be text"),
        ({"content": "", "title": ""}, "empty"),
        ({"content": "x" * (256 * 1024 + 1)}, "256 KiB"),
        ({"tags": [1]}, "`tags` must be a list of texts"),
        ({"pinned": "no"}, "`pinned` must be true or false"),
        ({"createdAt": "01/02/2024"}, "day first or month first"),
        ({"expiresAt": "soon\nguard: block"}, "not a date"),
        ({"guard": "stop", "files": ["a"]}, "no guard"),
        ({"files": ["../../etc/passwd"]}, "outside the project"),
        ({"hashes": {"a": "x\nguard: block"}}, "`hashes`"),
        ({"metadata": {"a": float("nan")}}, "not a number"),
        ({"metadata": json.loads('{"a":' * 101 + "1" + "}" * 101)}, "100 levels"),
        ({"scope": "org"}, "cannot be saved in 'org'"),
    ],
)
def test_a_bad_record_is_listed_and_the_rest_is_imported(home, fault, reason):
    bad = {**GOOD, "id": "bad", "title": "Bad", **fault}
    path = home.write("b.json", document(bad, 7, GOOD, links=[link("good", "related", "bad")]))
    result = run(home.host, "import", path)
    assert reason in skipped(result)["bad"]
    assert set(skipped(result)) == {"bad", "memory 2", "link: good related bad"}
    assert result.ok and list(stored(home.host)) == ["Good"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"memories": [\n{"content": "cut', "line 2"),
        ('{"notes": []}', "no `memories` list"),
        ('{"memories": ' + "[" * 100_000, "nesting limit"),
        ('{"version": 2, "project": "shop", "memories": []}', "newer agentmem"),
        ("", "it is empty"),
    ],
    ids=["cut", "other", "deep", "newer", "empty"],
)
def test_a_bad_file_is_refused_with_its_cause(home, text, cause):
    with pytest.raises(AgentmemError, match=rf"(?s)b\.json: .*{cause}.*Nothing was imported"):
        run(home.host, "import", home.write("b.json", text))


@pytest.mark.parametrize("name", ["big.json", "big.jsonl", "notes/big.md"])
def test_the_size_limit_is_refused_before_anything_is_read(home, name):
    os.truncate(home.write(name, ""), IMPORT.most + 1)
    with pytest.raises(AgentmemError, match="256 MiB"):
        run(home.host, "import", name.split("/")[0])


def test_a_secret_reaches_no_file_and_no_output(home):
    padded = f"{'a' * 20} {TOKEN}"
    faults = [
        *({key: padded} for key in ("title", "content", "description", "agent", "type", "guard")),
        *({key: padded} for key in ("id", "createdAt", "file", "tags", "files")),
        *({"metadata": each} for each in ({"a": [TOKEN]}, {TOKEN: None})),
        *({"hashes": each} for each in ({"a": TOKEN}, {TOKEN: "a"})),
    ]
    records = [{**GOOD, "id": f"n{n}", **fault} for n, fault in enumerate(faults)]
    links = [link("good", TOKEN, "other"), link("good", "related", TOKEN)]
    text = document(GOOD, {**GOOD, "id": "other"}, *records, links=links)
    outside = Home(home.root / "outside")
    for name, note in {
        TOKEN: "A.",
        "a": f"Use {TOKEN}",
        "b": f"---\ntype: {padded}\n---\nB",
    }.items():
        outside.write(f"notes/{name}.md", note)

    for path, refused in ((outside.write("b.json", text), len(faults) + 1), ("notes", 3)):
        as_text = home.run("import", outside.project / path)
        result = run(home.host, "import", outside.project / path).data
        assert [each["code"] for each in result["skipped"]].count("secret") == refused
        assert "a GitHub token" in " ".join(as_text.stdout.split())
        assert "q7zk2" not in f"{as_text.stdout}{as_text.stderr}{result}".lower()
    assert as_text.returncode == 1  # nothing in the folder was of use
    assert "q7zk2" not in str(snapshot(home.path)).lower()


@pytest.mark.parametrize("name", ["../../evil", "/tmp/evil", "a/b", "CON", "README", ".hidden"])
def test_an_id_is_never_a_path(home, name):
    path = home.write("b.json", document({**GOOD, "id": name, "scope": "team"}))
    new_id = run(home.host, "import", path).data["ids"][name]
    assert set(snapshot(home.project)) == {"b.json", ".agentmem", f".agentmem/{new_id}.md"}
    assert run(home.host, "import", path).data["imported"] == 0


def test_a_records_file_cannot_say_more_than_its_fields(home):
    file = "---\npin: yes\npinned: false\npinned: true\nguard: block\nfiles: '**'\n---\nOther."
    run(home.host, "import", home.write("b.json", document({**GOOD, "file": file})))
    memory = stored(home.host)["Good"]
    assert (memory.pinned, memory.guard, memory.files, memory.content) == (False, None, (), "Fine.")


def test_an_agent_gains_no_rights_by_importing(home):
    run(home.host, "add", "Schema", "Ask.", "--guard=block", "--files=db", "--name=schema")
    before = stored(home.host)["Schema"]
    text = document(
        GOOD,
        {**GOOD, "id": "schema", "title": "Lifted", "guard": None, "expiresAt": "2020-01-01"},
        {**GOOD, "id": "everywhere", "scope": "global", "pinned": True},
        links=[link("good", "Supersedes", "schema")],
    )
    with Store(home.host, by_agent=True) as store:
        outcome = run_import(store, [discover.from_text(text, "text")], ImportOptions())
    assert [each.code for each in outcome.skipped] == ["differs", "refused", "guard"]
    assert stored(home.host)["Schema"] == before
    assert links_by_title(home.host) == set()


def test_an_agent_cannot_supersede_a_guard_by_its_choice_of_id(home):
    home.write(
        ".agentmem/schema.md",
        "---\nguard: block\nfiles: db\nlinked_from: supersedes:gone\n---\nAsk.",
    )
    twin, heir = {**GOOD, "id": "schema", "scope": "global"}, {**GOOD, "id": "gone"}
    text = document(GOOD, twin, heir, links=[link("good", "supersedes", "schema")])
    with Store(home.host, by_agent=True) as store:
        outcome = run_import(store, [discover.from_text(text, "text")], ImportOptions())
        assert [each.code for each in outcome.skipped] == ["guard"] * 3
        assert "superseded" not in store.get("schema").flags


KILLED = """
import os, sys
from agentmem.cli.main import run_cli

wanted, left = sys.argv[1], int(sys.argv[2])
def die(event, arguments):
    global left
    if event == wanted and str(arguments[0]).endswith(".agentmem-tmp"):
        left -= 1
        if not left:
            os.kill(os.getpid(), 9)
sys.addaudithook(die)
run_cli(["import", "b.json"])
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
@pytest.mark.parametrize(("step", "expected"), [(("open", 12), 0), (("os.rename", 6), 10)])
def test_a_killed_import_is_whole_or_absent(home, step, expected):
    scopes = ["local", "team"] * 5
    records = [{**GOOD, "id": f"n{n}", "title": f"N{n}", "scope": s} for n, s in enumerate(scopes)]
    home.write("b.json", document(*records))
    assert home.spawn([sys.executable, "-c", KILLED, *step]).returncode == -9
    assert len(stored(home.host)) == expected
    assert run(home.host, "import", "b.json").data["imported"] == 10 - expected


def test_work_grows_no_faster_than_the_import(home, monkeypatch):
    """Equal titles, handoffs and one memory that holds every link are the quadratic cases."""
    work = []

    def counted(function, size):
        return lambda *args, **more: (work.append(size(*args)), function(*args, **more))[1]

    changes = transaction.Transaction
    monkeypatch.setattr(changes, "is_taken", counted(changes.is_taken, lambda *_: 1))
    monkeypatch.setattr(
        changes, "put", counted(changes.put, lambda _, new, *__: 1 + len(new.links))
    )
    monkeypatch.setattr(changes, "pending", counted(changes.pending, lambda _: 1000))
    for n in range(300):
        home.write(f"notes/{n}.md", f"---\ntitle: Same\ntype: handoff\n---\n{n}")
    home.write("notes/hub.md", f"---\nlinks: {', '.join(map(str, range(300)))}\n---\nHub")
    result = run(home.host, "import", "notes", "--dry-run").data
    assert (result["imported"], result["links"]) == (301, 300)
    assert sum(work) < 5 * 301


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("local"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)
KEYS = "id scope type title content tags files hashes guard metadata createdAt expiresAt file"
LINES = [
    *"---|# H|```|title: [|type: x|tags: {|permalink: p|globs: {a,|alwaysApply: ?".split("|"),
    *"metadata:|  type: *a|- a [[b]]|[[|`mem:a`|created: 9999999999999|x: [&a|- [a](a.md)".split(
        "|"
    ),
]


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("home"))


@given(st.dictionaries(st.sampled_from(KEYS.split()), VALUES, max_size=3))
def test_no_record_crashes_an_import(shared_home, record):
    with Store(shared_home.host) as store:
        source = discover.from_text(document({**GOOD, **record}), "text")
        outcome = run_import(store, [source], ImportOptions(dry_run=True))
    assert len(outcome.added) + len(outcome.skipped) == 1


@settings(max_examples=60)
@given(st.lists(st.sampled_from(LINES) | st.text(max_size=8), max_size=6), st.booleans())
def test_no_page_crashes_an_import(shared_home, lines, fenced):
    path = shared_home.write("a.md", "\n".join(["---", *lines, "---", "Body"] if fenced else lines))
    for name in ("basic-memory", "claude-code", "serena", "cursor", "markdown", "server-memory"):
        if path.read_text("utf-8-sig").strip():
            result = run(shared_home.host, "import", path, "--from", name, "--dry-run").data
            assert result["imported"] or result["skipped"]


def test_what_agentmem_wrote_into_a_rule_file_does_not_come_back(home):
    run(home.host, "add", "Use pnpm", "--team", "--type=convention")
    home.write(
        "CLAUDE.md", f"Keep answers short.\n\n{RULE_MARKERS[0]}\nOur rule.\n{RULE_MARKERS[1]}\n"
    )
    run(home.host, "export", "agents", "claude")
    assert skipped(run(home.host, "import", "AGENTS.md")) == {
        "AGENTS.md": "agentmem wrote all of it"
    }
    run(home.host, "import", "CLAUDE.md")
    assert stored(home.host)["Keep answers short"].content.strip() == "Keep answers short."
