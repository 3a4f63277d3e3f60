"""`guard-check` on the text of commits, and on a command or a file that a person tries."""

import pytest

from agentmem.guards.commit_check import check_changes
from agentmem.store.store import Store


@pytest.fixture
def rules(home, cli):
    home.write("src/old.ts", "console.log(1)\nrun()\nstop()\nwait()\n")
    flags = ("--text", "console.log", "--command", "npm install", "--reads", ".env")
    cli("add", "House rules", "As agreed.", "--team", "--guard", "block", *flags)
    commit(home)


def commit(home):
    home.git("add", "-A")
    home.git("commit", "-m", "change")


def test_text_that_a_commit_adds_is_blocked_with_its_line(home, cli, rules):
    home.write("src/old.ts", "console.log(1)\nrun()\nconsole.log(2)\n")
    home.write("src/né w.ts", "\nconsole.log(3)".encode("utf-16"))
    home.git("add", "-A")
    staged = cli("guard-check", "--staged", exit_code=1)["violations"]
    assert [(each["path"], each["line"]) for each in staged] == [
        ("src/né w.ts", 2),
        ("src/old.ts", 3),
    ]
    commit(home)
    assert cli("guard-check", exit_code=1)["violations"] == staged
    assert "::error file=src/old.ts,line=3," in cli.run("guard-check", "--github").out
    assert cli("guard-check", "--allow", "house-rules")["ok"]


@pytest.mark.parametrize(("system", "kinds"), [("linux", []), ("macos", ["edit", "text"])])
def test_case_is_folded_where_the_hooks_fold_it(home, cli, system, kinds):
    flags = ("--files", "db/*.sql", "--text", "DROP", "--within", "db/**")
    cli("add", "Schema", "--team", "--guard", "block", *flags)
    commit(home)
    home.write("DB/a.sql", "DROP")
    commit(home)
    with Store(home.host._replace(system=system)) as store:
        found = check_changes(store, None, staged=False, allow=()).breaches
    assert [each.kind for each in found] == kinds


def test_old_text_may_move_and_the_rule_may_be_written_down(home, cli, rules):
    (home.project / "src/old.ts").unlink()
    home.write("lib/new.ts", "run()\nstop()\nwait()\nconsole.log(1)\n")
    home.write("a.bin", b"\x89PNG\0\1console.log")
    cli("edit", "house-rules", "--content", "No console.log, as agreed.")
    cli("export")
    exported = (home.project / "AGENTS.md").read_text()
    assert "(Do not run `npm install`)\n  (Do not add the text `console.log`)" in exported
    commit(home)
    assert cli("guard-check")["violations"] == []


def test_a_guarded_file_stays_guarded_after_a_rename(home, cli):
    home.write("db/schema.sql", "create table a (id int);\n")
    cli("add", "Schema", "--team", "--guard", "block", "--files", "db/schema.sql")
    commit(home)
    home.git("mv", "db/schema.sql", "db/main.sql")
    commit(home)
    home.write("db/main.sql", "drop table a;\n")
    commit(home)
    (violation,) = cli("guard-check", exit_code=1)["violations"]
    assert violation["path"] == "db/main.sql"


def test_a_commit_cannot_add_an_exception(home, cli, rules):
    cli("edit", "house-rules", "--except", "npm")
    commit(home)
    (violation,) = cli("guard-check", exit_code=1)["violations"]
    assert "weakens" in violation["reason"]


@pytest.mark.parametrize(
    ("words", "kinds"),
    [
        (["--command", "sudo npm install"], ["command"]),
        (["--command", "pnpm install"], []),
        (["--file", ".env"], ["read"]),
        (["--file", "src/old.ts"], []),
        (["--file", "src/old.ts", "--text", "console.log(2)"], ["text"]),
    ],
)
def test_a_person_can_try_a_rule(cli, rules, words, kinds):
    answer = cli("guard-check", *words, exit_code=len(kinds))
    assert [each["kind"] for each in answer["violations"]] == kinds
    assert answer["decision"] == ("deny" if kinds else "allow")
    assert ("house-rules" in cli.run("guard-check", *words).out) == bool(kinds)


@pytest.mark.parametrize(
    ("typed", "saved"),
    [
        ("dist/**", "packages/web/dist/**"),
        ("./out/a.js", "packages/web/out/a.js"),
        ("src/**", "packages/web/src/**"),
        ("../api/dist", "packages/api/dist"),
        ("db/*.sql", "db/*.sql"),
        ("packages/web/dist/**", "packages/web/dist/**"),
        ("*.sql", "*.sql"),
    ],
)
@pytest.mark.parametrize("flag", ["--files", "--reads"])
def test_a_path_typed_in_a_subfolder_starts_there(home, cli, typed, saved, flag):
    for name in ("db/a.sql", "src/a.ts", "packages/web/src/a.ts"):
        home.write(name, "x")
    done = cli.at(home.project / "packages/web").run("add", "Built", "--guard", "warn", flag, typed)
    assert cli("show", "built")[flag[2:]] == [saved]
    assert f" {saved}\n" in done.out
