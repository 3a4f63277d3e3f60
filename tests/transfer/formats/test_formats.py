import os
import sqlite3
from contextlib import closing

import pytest

from agentmem.base.errors import AgentmemError
from tests.support.home import snapshot
from tests.support.imports import IMPORTS, lay_out, links_by_title, run, skipped, stored

FOLDERS = ("basic-memory", "claude-code", "serena", "cursor", "llmmemory")
FILES = {"server-memory": "server-memory.jsonl", "backup": "agent-memory-mcp.json"}


def source(home, name):
    if name in FILES:
        return home.write(home.path / FILES[name], (IMPORTS / FILES[name]).read_bytes())
    return lay_out(home, name)


@pytest.mark.parametrize("name", [*FOLDERS, *FILES, "claude-mem"])
def test_each_format_is_recognised_left_as_it_was_and_imported_once(home, name):
    path = source(home, name)
    before = snapshot(path.parent) if path.is_dir() else path.read_bytes()
    first = run(home.host, "import", path).data
    assert first["sources"][0]["format"] == name
    assert first["imported"] == len(stored(home.host)) >= 2
    if name != "basic-memory":  # its parent is the home folder
        assert (snapshot(path.parent) if path.is_dir() else path.read_bytes()) == before

    run(home.host, "edit", first["memories"][0]["id"], "--title", "New", "--content", "Edited.")
    run(home.host, "promote", first["memories"][1]["id"])
    files = snapshot(home.path / ".agentmem"), snapshot(home.project)
    second = run(home.host, "import", path)
    assert (second.ok, second.data["imported"], second.data["links"]) == (True, 0, 0)
    assert second.data["ids"] == first["ids"]
    assert (snapshot(home.path / ".agentmem"), snapshot(home.project)) == files


@pytest.mark.parametrize("name", [*FOLDERS, *FILES])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_like_the_clean_one(home, name, encoding):
    path = source(home, name)
    one, other = (home.host._replace(cwd=home.repository(name)) for name in ("one", "other"))
    run(one, "import", path)
    for file in [path] if path.is_file() else filter(os.path.isfile, path.rglob("*")):
        file.write_bytes(file.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    run(other, "import", path)
    clean, resaved = ([m._replace(path="") for m in stored(h).values()] for h in (one, other))
    assert sorted(resaved) == sorted(clean)


def test_a_name_is_known_only_in_its_own_folder_and_a_text_anywhere(home):
    for folder, text in (("a", "Use tabs."), ("b", "Use cents."), ("moved", "Use tabs.")):
        run(home.host, "import", home.write(f"{folder}/notes.md", text))
    assert run(home.host, "list").data["total"] == 2


def test_agent_memory_mcp(home):
    result = run(home.host, "import", source(home, "backup"))
    money = stored(home.host)["Amounts are integer cents"]
    assert result.data["ids"]["6f1c2a4e-0000-4000-8000-000000000001"] == money.id
    assert money.id.startswith("2026-03-14-amounts-are-integer-cents-")
    assert money.metadata == {"ticket": "PAY-12", "reviewer": None, "weight": 1.5}
    assert (money.date, money.updated) == ("2026-03-14T09:00:00.250Z", "2026-03-15T09:30:00Z")
    ledger = stored(home.host)["The ledger is append-only"]
    assert (ledger.updated, ledger.expires) == ("2026-03-16T09:00:00Z", "2099-01-31T00:00:00Z")
    assert links_by_title(home.host) == {(ledger.title, "extends", money.title)}


def test_server_memory(home):
    text = (IMPORTS / "server-memory.jsonl").read_text("utf-8")
    result = run(home.host, "import", home.write("memory.json", f'{text}\n{{"type":\n[1]\n'))
    billing, ledger = (stored(home.host)[title] for title in ("Billing", "Ledger"))
    assert billing.content == "- Uses integer cents\n- Retries twice at the café"
    assert (billing.type, billing.tags, ledger.type) == ("note", ("service",), "decision")
    assert links_by_title(home.host) == {("Billing", "writes_to", "Ledger")}
    assert set(skipped(result)) == {"line 5", "line 6", "link: Billing reads ledger"}


def test_basic_memory(home):
    result = run(home.host, "import", lay_out(home, "basic-memory"))
    memories = stored(home.host)
    money = memories["Billing: money"]
    assert (money.tags, money.date) == (("billing", "money"), "2026-03-14")
    assert money.metadata["owner"] == "payments"
    assert (memories["Ledger"].type, memories["Ledger"].content) == (
        "decision",
        "It is append-only.",
    )
    assert links_by_title(home.host) == {
        ("Billing: money", "depends_on", "Ledger"),
        ("Billing: money", "was decided in", "2026-01-05"),
    }
    assert list(skipped(result)) == ["link: main/facts/billing-money links_to Nowhere"]


def test_basic_memory_as_people_type_and_paste_it(home):
    home.write("notes/a.md", "---\npermalink: a\nx: [b\n---\n-\xa0uses\xa0[[Caf\xe9]]")
    home.write("notes/cafe\u0301.md", "Opens at nine.")
    home.write("notes/empty.md", "\n")
    assert skipped(run(home.host, "import", "notes")) == {"empty.md": "it is empty."}
    assert links_by_title(home.host) == {("a", "uses", "cafe\u0301")}
    assert stored(home.host)["a"].metadata["x"] == "[b"


def test_claude_code(home):
    run(home.host, "import", lay_out(home, "claude-code"))
    memories = stored(home.host)
    assert set(memories) == {"Money", "ledger-rules", "Debugging", "Deploys"}
    money = memories["Money"]
    assert (money.type, money.date) == ("convention", "2026-03-14T09:00:00Z")
    assert money.description == "Amounts: integer cents only"
    assert memories["Deploys"].content == "Deploys happen on Thursdays."
    assert links_by_title(home.host) == {("Money", "related", "ledger-rules")}


def test_serena(home):
    folder = lay_out(home, "serena")
    home.write(folder / "_archive" / "old.md", "Old.")
    home.write(
        ".serena/project.yml", 'language: python\nignored_memory_patterns:\n- "_archive/.*"\n'
    )
    result = run(home.host, "import", ".serena")
    assert links_by_title(home.host) == {("Money", "related", "billing/rounding")}
    assert set(skipped(result)) == {"memory_maintenance", "_archive/old"}


def test_a_repositorys_serena_pattern_cannot_hang_the_import(home):
    home.write(f".serena/memories/{'a' * 60}.md", "Text.")
    home.write(".serena/project.yml", 'ignored_memory_patterns: ["(a+)+b"]\n')
    assert "too intricate" in skipped(run(home.host, "import", ".serena"))["a" * 60]


def test_cursor(home):
    lay_out(home, "cursor")
    home.write(".cursorrules", "Use tabs.")
    home.write(".cursor/rules/agentmem.mdc", "---\nalwaysApply: true\n---\nExported.")
    home.write("apps/web/.cursor/rules/css.mdc", '---\nglobs: ["*.css", "ui/**"]\n---\nUse rem.')
    home.write("apps/web/.cursor/rules/web.mdc", "---\nalwaysApply: true\n---\nUse React.")
    run(home.host, "import", "--yes")
    assert {title: (m.pinned, m.files) for title, m in stored(home.host).items()} == {
        "money": (False, ("**/*.sql", "src/billing/**/*.{ts,tsx}")),
        "tone": (True, ()),
        "Cursor rules": (True, ()),
        "css": (False, ("apps/web/**/*.css", "apps/web/ui/**")),
        "web": (False, ("apps/web",)),
    }
    assert stored(home.host)["money"].description == "Money: how amounts are stored"


def test_llmmemory(home):
    run(home.host, "import", lay_out(home, "llmmemory"))
    memories = stored(home.host)
    assert set(memories) == {"deploys-go-through-ship", "Staging is heron-7"}
    deploys = memories["deploys-go-through-ship"]
    assert (deploys.tags, deploys.date) == (("deploy", "ci"), "2026-10-28T04:11:07.449Z")
    assert deploys.description == "Deploys go through scripts/ship.sh."


def test_claude_mem_takes_only_this_projects_rows(home):
    run(home.host, "handoff", "My own handoff")
    result = run(home.host, "import", lay_out(home, "claude-mem").parent)
    memories = stored(home.host)
    assert set(memories) == {"Money is cents", "Retry twice", "Finish billing", "My own handoff"}
    money, retry = memories["Money is cents"], memories["Retry twice"]
    assert money.content == "Floats lost a cent.\n\n- Totals are integers"
    assert (money.type, money.files, money.tags) == ("decision", ("src/pay.py",), ("gotcha",))
    assert (retry.type, retry.date) == ("gotcha", "2026-04-01T09:00:00Z")
    assert memories["Finish billing"].type == "handoff"
    assert [each["code"] for each in result.data["skipped"]] == ["replaced"]


@pytest.mark.parametrize(
    ("words", "titles"),
    [
        (["--type", "decision"], {"Money is cents"}),
        (["--since", "2026-03-15"], {"Retry twice"}),
        (["--source-project", "blog"], {"Posts are Markdown"}),
    ],
)
def test_claude_mem_filters(home, words, titles):
    run(home.host, "import", lay_out(home, "claude-mem"), *words)
    assert set(stored(home.host)) == titles


def test_claude_mem_is_read_while_it_runs_and_with_older_columns(home):
    path = lay_out(home, "claude-mem")
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("ALTER TABLE observations DROP COLUMN merged_into_project")
        db.execute("INSERT INTO observations (project, text) VALUES ('shop', 'Only in the WAL')")
        run(home.host, "import", path)
    assert set(stored(home.host)) == {"Money is cents", "Only in the WAL", "Finish billing"}
    with pytest.raises(AgentmemError, match="--source-project: blog, shop"):
        run(home.host._replace(cwd=home.repository("other")), "import", path)


def test_claude_mem_rows_of_the_projects_worktrees_are_imported(home):
    path = lay_out(home, "claude-mem")
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        for project in ("shop/fix-login", "shop-admin/main", "blog/shop"):
            db.execute("INSERT INTO observations (project, text) VALUES (?1, ?1)", [project])
    run(home.host, "import", path)
    assert [title for title in stored(home.host) if "/" in title] == ["shop/fix-login"]


@pytest.mark.parametrize("link", ["a-b", "A B", "a_b.md"])
def test_a_claude_link_finds_its_file_in_another_spelling(home, link):
    folder = home.write(home.path / "memory/MEMORY.md", "# Index").parent
    home.write(folder / "one.md", f"See [[{link}]], and [[c d]], which two files could be.")
    for name in ("a_b", "c-d", "c_d"):
        home.write(folder / f"{name}.md", f"About {name}")
    result = run(home.host, "import", folder).data
    assert [each.id for each in stored(home.host)["one"].links] == [result["ids"]["a_b"]]
    assert [each["item"] for each in result["skipped"]] == ["link: one related c d"]
