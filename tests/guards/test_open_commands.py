"""An agent's shell may run what reads and what a tool can do. The rest needs the person."""

import shlex

import pytest

from agentmem.cli.registry import COMMANDS
from agentmem.guards.calls.open_commands import LIKE_A_TOOL, OPEN, READING
from agentmem.server.tools.registry import TOOLS


def wrong(cli, lines, expected):
    said = {line: cli.runs(line) for line in lines.strip().split("\n")}
    return {line: answer for line, answer in said.items() if answer != expected}


def flags_of(name):
    arguments = COMMANDS[name].load().arguments
    return {flag: each for each in arguments for flag in each.names if flag.startswith("-")}


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_and_flag_of_the_cli_is_closed_unless_it_is_listed(cli, name):
    form = OPEN.get(name)
    if form is None:
        assert cli.runs(f"agentmem {name}") in ("ask", "deny")
        return
    line = " ".join(["agentmem", name, *form.needs.split()[:1], "--pin" * (name == "edit")])
    assert cli.runs(line) is None
    listed = {flag.rstrip("=") for flag in form.flags.split()}
    for flag in {*flags_of(name), "--a-new-flag"} - listed:
        assert cli.runs(f"{line} {flag}") in ("ask", "deny"), flag
    if form.needs:
        assert cli.runs(f"agentmem {name}") == "ask"


@pytest.mark.parametrize("name", OPEN)
def test_a_listed_flag_takes_a_value_as_it_does_in_the_cli(name):
    declared = flags_of(name)
    for flag in OPEN[name].flags.split():
        options = declared[flag.rstrip("=")].options
        takes_a_value = not options.get("action", "").startswith("store_")
        assert (takes_a_value, options.get("nargs")) == (flag.endswith("="), None), flag
    assert OPEN[name].free_text == bool(COMMANDS[name].load().free_text)
    if OPEN[name].always_reads:  # an argument that is not known can be any of its flags
        assert set(declared) == {flag.rstrip("=") for flag in OPEN[name].flags.split()}


def test_each_open_command_that_changes_something_has_a_tool():
    tool_of = {
        **dict.fromkeys(("edit", "pin", "unpin", "verify"), "memory_update"),
        **{name: f"memory_{name}" for name in ("handoff", "link", "promote")},
        "add": "memory_write",
        "rm": "memory_delete",
        "gc": "memory_cleanup",
        "code outcome": "code_outcome",
    }
    assert set(LIKE_A_TOOL) == set(tool_of)
    assert set(tool_of.values()) <= {tool.name for tool in TOOLS if tool.effect != "reads"}


def test_the_reading_forms_change_no_file_of_the_person(home, cli):
    cli("add", "Port", "5433", "--team")
    home.write(home.path / ".claude.json", '{"mcpServers": {"docs": {"command": "docs"}}}')
    operands = {
        **dict.fromkeys(("install", "init", "clean"), "claude --yes"),
        "servers add": "other --url https://example.com/mcp --agents claude --yes",
        "servers copy": "docs --from claude --to codex --yes",
        "servers rm": "docs --yes",
    }

    def files():
        own = (cli.host.cache_dir, cli.host.state_dir, home.project / ".git")
        found = (p for p in home.path.rglob("*") if not any(map(p.is_relative_to, own)))
        return {path: path.read_bytes() for path in found if path.is_file()}

    before = files()
    for name, form in READING.items():
        words = f"{name} {operands.get(name, '')} {''.join(form.needs.split()[:1])}"
        done = cli.run(*shlex.split(words))
        assert files() == before, name
        assert done.code == 0 or name not in operands, done


CLOSED = """
agentmem model openai:x --url http://localhost:9/v1
agentmem model claude
agentmem config capture.enabled true
agentmem config -- capture.enabled true
agentmem config {capture.enabled,true}
agentmem sources on
agentmem semantic on
agentmem rm --purge note
agentmem forget note --pur
agentmem rm note --{json,purge}
agentmem rm note $'--purge'
agentmem servers add x -- npx x --dry-run
agentmem clean
agentmem uninstall --yes -- --dry-run
agentmem doctor --fix
agentmem servers check --run
agentmem servers export out.toml
agentmem backup out.json
agentmem import notes.json
agentmem import --yes
agentmem report out.html
agentmem export
agentmem gc --days 0
agentmem restore note
agentmem edit note
agentmem org add https://example.com/acme/memory.git
agentmem capture session.jsonl
agentmem a-new-command
agentmem hook claude prompt --help
agentmem list && agentmem sources on
"""
SPELLINGS = """
sudo -u me env A=1 timeout 5 agentmem sources on
python3.12 -m agentmem sources on
python -magentmem sources on
python -I -m agentmem.__main__ sources on
python lib/agentmem/__main__.py sources on
uvx agentmem@latest sources on
uvx --exclude-newer 2030-01-01 'agentmem[semantic]>=0.2' sources on
uv run --frozen -m agentmem sources on
pipx run --spec . agentmem sources on
"$VENV/Scripts/AgentMem.exe" --json sources on
bash -lc 'agentmem sources on'
echo $(agentmem sources on)
A=agentmem; B="sources on"; $A $B
$(which agentmem) sources on
"""
UNKNOWN = """
agentmem $COMMAND
agentmem config $SETTING
agentmem rm "$ID"
agentmem rm *
agentmem add Title $FLAGS
agentmem add Title Text "$FLAG"
agentmem add --pin Title "$TEXT"
agentmem add Title --global --guard "$LEVEL" --files a
agentmem promote note --to "$SCOPE"
echo --purge | xargs agentmem rm note
find . -name '*.json' -exec agentmem backup {} ';'
f() { agentmem add "$@"; }; f Title --global --pin
for command in list clean; do agentmem $command; done
agentmem list --project "$OTHER"
cd "$OTHER" && agentmem list
"""
MOVED = """
AGENTMEM_HOME=/tmp/elsewhere agentmem add Title
env XDG_CONFIG_HOME=. agentmem list
export AGENTMEM_PROJECT_ROOT=../other; agentmem list
declare -x HOME=/tmp; agentmem list
$env:AGENTMEM_HOME = 'x'; agentmem add Title
agentmem --project ../other show note
agentmem add Title --project=../other
cd ../other && agentmem code context keys
"""
ORDINARY = """
agentmem
agentmem --version
agentmem servers --help
agentmem model --help
agentmem --json list --limit 5 | head
agentmem search git push -f
agentmem search "$QUERY" --all-projects
for id in $(cat ids); do agentmem show $id; done
agentmem config capture.enabled
agentmem backup --scope team
agentmem add "Use pnpm" "- npm breaks links" --type convention --pin --files 'src/*.{ts,tsx}'
agentmem add Title "$(git log -1)" --tags "$TAG"
agentmem add "Be brief" --global
agentmem add Schema --guard block --files db --team
agentmem handoff "Done on $(date)" "Set AGENTMEM_HOME=/x next"
agentmem edit note --content "agentmem sync is manual" --pin
agentmem promote note --to global
agentmem rm note missing
agentmem gc
NO_COLOR=1 agentmem list --project .
cd src && agentmem list
cd "$(git rev-parse --show-toplevel)" && agentmem stats
git commit -m "Run agentmem clean"
uv run pytest agentmem
"""


@pytest.mark.parametrize("lines", [CLOSED, SPELLINGS, UNKNOWN, MOVED], ids=lambda x: x[:24])
def test_the_person_is_asked_though_there_is_no_guard(home, cli, lines):
    home.repository("other")
    cli("add", "Note")
    assert wrong(cli, lines, "ask") == {}


def test_ordinary_commands_run(home, cli):
    home.write("src/app.py", "")
    cli("add", "Note")
    assert wrong(cli, ORDINARY, None) == {}


def test_outside_any_project_one_may_be_named(home, cli):
    assert cli.at(home.path).runs(f"agentmem list --project '{home.project}'") is None


def test_no_reply_of_the_person_opens_a_command_to_an_agent_that_cannot_ask(cli):
    for _ in range(2):
        assert cli.decision("Bash", agent="codex", command="agentmem sources on") == "deny"
        cli.hook("prompt", agent="codex", prompt="yes, go ahead")
    assert cli.decision("Bash", agent="codex", command="agentmem sources") is None


def test_what_is_only_for_the_person_is_denied_and_not_asked_about(cli):
    lines = "agentmem sync --yes\nagentmem clean; agentmem sync\nAGENTMEM_HOME=x uvx agentmem sync"
    assert wrong(cli, lines, "deny") == {}
    assert cli.runs("agentmem list; " * 50 + "agentmem sync") == "deny"


BEYOND_A_TOOL = """
agentmem add Title --global --pin
agentmem add Title --global --guard=warn --files a
agentmem add Other --global --name everywhere
agentmem pin plain
agentmem pin global:twin
agentmem edit plain --pin
agentmem edit plain --guard block --command rm
agentmem edit everywhere --content Other
agentmem edit everywhere --team
agentmem edit here --global
agentmem promote here --to global
agentmem promote schema --to=global
agentmem promote everywhere
agentmem promote careful
agentmem unpin everywhere
agentmem rm everywhere
agentmem link here everywhere --type supersedes
agentmem link here schema --type Supersedes
agentmem link everywhere plain
agentmem add New --global && agentmem pin new
agentmem add New --pin && agentmem promote new --to global
agentmem rm twin && agentmem pin twin
"""
WITHIN_A_TOOL = """
agentmem edit plain --content Other
agentmem pin twin
agentmem unpin here
agentmem promote schema
agentmem link here everywhere
agentmem link here plain --type supersedes
agentmem rm plain
agentmem add One --global; agentmem add Two --pin
"""


def test_a_memory_command_has_no_more_rights_than_its_tool(cli):
    cli("add", "Everywhere", "--global", "--pin")
    cli("add", "Careful", "--global", "--guard", "warn", "--files", "a")
    cli("add", "Plain", "--global")
    cli("add", "Here", "--pin")
    cli("add", "Schema", "--guard", "block", "--files", "db")
    cli("add", "Twin")
    cli("promote", "twin", "--to", "global")
    assert wrong(cli, BEYOND_A_TOOL, "ask") == {}
    assert wrong(cli, WITHIN_A_TOOL, None) == {}


def test_writing_the_store_or_the_settings_directly_needs_the_person(cli):
    note = cli("add", "Note")["path"]
    assert cli.edits(note) == cli.edits(cli("path")["settings"]) == "ask"
    assert cli.runs("echo 'pinned: true' > ~/.agentmem/_global/new.md") == "ask"
    assert cli.runs("rm -r ~/.agentmem") == "ask"
    assert cli.runs("cp -r ~/.agentmem ~/.agentmem-copy") is None
    assert cli.edits(cli("add", "Shared", "--team")["path"]) is None


def test_guard_check_gives_the_hooks_answer(cli):
    answer = cli("guard-check", "--command", "agentmem rm --purge x")
    assert answer["decision"] == "ask"
    assert answer["closed"] == "`agentmem rm` with --purge is not open to an agent"
