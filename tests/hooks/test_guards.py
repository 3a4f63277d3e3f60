"""Guards hold however a file is named or written, and never stop a read."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmem.adapters.events import Event
from agentmem.base.host import Host
from agentmem.hooks.tool_effects import effects_of

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs symlinks and a POSIX shell")


@pytest.fixture
def guard(home, cli):
    for name in ("db/schema.sql", "src/app.py", "my lock.json", "template/a.sql"):
        home.write(name, "x")
    return cli(
        "add",
        "Generated",
        "Run make schema.",
        "--team",
        "--guard",
        "block",
        "--files",
        "db/*.sql,my lock.json",
    )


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


def test_case_counts_only_where_the_file_system_minds_it(cli, guard):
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


WRITES = """
echo x > db/schema.sql
echo x>>db/schema.sql
make 2> db/new.sql
make &> "my lock.json"
echo x >| my\\ lock.json
cat a | sudo -u root tee -a db/schema.sql
sed -i 's/a/b/' src/app.py db/schema.sql
sed -i '' -e 's/a/b/' db/schema.sql
sed -Ei.bak s/a/b/ db/schema.sql
perl -pi -e 's/a/b/' db/schema.sql
mv db/schema.sql /tmp/x
mv src/app.py db/schema.sql
cp /tmp/new.sql db/
cp -t db /tmp/new.sql
rm -f -- db/schema.sql
rm -rf db
rm -rf .
rm *.json
rm db/{schema,other}.sql
git rm db/schema.sql
git -C db mv schema.sql x
cd db && echo x > schema.sql
(cd src; ls); rm db/schema.sql
F=db/schema.sql; echo x > "$F"
rm "$PWD/db/schema.sql"
if true; then /bin/rm db/schema.sql; fi
echo $(rm db/schema.sql)
bash -lc 'cd db; rm schema.sql'
env A=1 timeout 5 truncate -s 0 db/schema.sql
dd if=/dev/zero of=db/schema.sql
cat > db/schema.sql <<'EOF'⏎it's new⏎EOF
cat <<EOF > notes.txt⏎text⏎EOF⏎rm db/schema.sql
for f in src/app.py db/*.sql; do sed -i s/a/b/ "$f"; done
cd src; cd "$(git rev-parse --show-toplevel)" && rm db/schema.sql
echo x > "$(pwd)/db/schema.sql"
echo x > $HOME/code/shop/db/schema.sql
cd src && ls; cd - && rm db/schema.sql
bash -euo pipefail -c "rm db/schema.sql"
rsync -a template/ db/
cp -rT template db
sed -i s/a/$(date)/ db/schema.sql
cp `mktemp` db/schema.sql
echo $((1<<2))⏎rm db/schema.sql
patch db/schema.sql < fix.diff
git apply <<E⏎--- a/db/schema.sql⏎+++ b/db/schema.sql⏎E
git --no-pager rm db/schema.sql
curl -sLo db/schema.sql localhost
perl -0777pi -e s/a/b/ db/schema.sql
awk -i inplace 1 db/schema.sql
eval "rm db/schema.sql"
pwsh -Command Remove-Item db/schema.sql
sh <<EOF⏎rm db/schema.sql⏎EOF
"""
READS = """
cat db/schema.sql > /tmp/copy.txt
grep -i x db/schema.sql 2>&1 | head
sed -n '1,5p' db/schema.sql
sed -i 's/db/schema.sql/' src/app.py
cp db/schema.sql src/
cp src/app.py db/
mv src/app.py .
psql < db/schema.sql
echo 'rm db/schema.sql > db/schema.sql'
git commit -m "x > db/schema.sql"
echo ok # > db/schema.sql
cat > notes.txt <<EOF⏎rm db/schema.sql⏎EOF
(cd db; ls); echo x > schema.sql
[[ a > db/schema.sql ]]
diff <(sort db/schema.sql) src/app.py
touch -r db/schema.sql src/app.py
rm -rf src
git commit -m "$(cat <<'EOF'⏎Stop "x > db/schema.sql" (it's wrong)⏎EOF⏎)"
cp -r src/. .
touch . db; rmdir db
cp db/schema.sql "$UNSET/db/schema.sql"
rsync db/schema.sql host:db/schema.sql
agentmem edit other --tags generated
git diff db/schema.sql
agentmem show generated
"""


@posix_only
def test_shell_writes_are_denied_and_reads_are_not(cli, guard):
    def decisions(lines):
        return {line: cli.runs(line.replace("⏎", "\n")) for line in lines.strip().split("\n")}

    assert [line for line, said in decisions(WRITES).items() if said != "deny"] == []
    assert [line for line, said in decisions(READS).items() if said is not None] == []


def test_powershell_writes(cli, guard):
    cli.host = cli.host._replace(system="windows")
    assert cli.runs("Set-Content -Path db\\schema.sql -Value x") == "deny"
    assert cli.runs("Get-Content db\\schema.sql") is None


def test_an_agent_cannot_lift_a_guard_through_files_or_the_cli(home, cli, guard):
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


PIECES = [
    "rm",
    "sed -i",
    "cd",
    "sh -c",
    "mv",
    "a",
    "*",
    "{",
    "$A",
    "A=",
    "-t",
    "\0",
    *" \n'\"\\<>|&;()`#$",
    "<<",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_command_line_makes_the_shell_reader_fail(tmp_path_factory, line):
    folder = tmp_path_factory.getbasetemp() / "no home"
    found = effects_of(Host(folder, "linux", {}, folder), Event("pre-tool", command=line))
    assert all(os.path.isabs(path) for path in found.reads + found.writes)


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
