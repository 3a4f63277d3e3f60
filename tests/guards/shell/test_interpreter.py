"""Shell commands that write a guarded file are denied, and those that read it are not."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmem.adapters.events import Event
from agentmem.base.host import Host
from agentmem.guards.tool_effects import effects_of

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs symlinks and a POSIX shell")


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
