"""A limit on the hook's work never turns a guard off, and large ordinary work is left alone."""

import io
import json

import pytest

from agentmem.base import limits
from agentmem.guards import budget, edits
from agentmem.guards.calls import decision
from agentmem.hooks import main
from tests.support.home import needs_git


@pytest.fixture
def guards(home, cli):
    for name in ("db/schema.sql", ".env"):
        home.write(name, "x")
    cli("add", "Schema", "--guard", "block", "--files", "db/*.sql")
    cli("add", "Secrets", "--guard", "block", "--reads", ".env,*.key")
    cli("add", "Pushing", "--guard", "block", "--command", "git push --force")
    cli("add", "Links", "--guard", "block", "--command", "rsync -L")
    cli("add", "Logging", "--guard", "block", "--text", "console.log(")


def fill(home, folder, count):
    for number in range(count):
        home.write(f"{folder}/p{number % 7}/f{number}.ts", "")


@pytest.fixture
def low_limits(monkeypatch):
    """Limits that a few files pass."""
    monkeypatch.setattr(decision, "EXPANSION", limits.EXPANSION._replace(most=10))
    monkeypatch.setattr(edits, "FILES_BELOW", limits.FILES_BELOW._replace(most=10))
    monkeypatch.setattr(budget, "SHELL_TOKENS", limits.SHELL_TOKENS._replace(most=300))


def wrong(cli, expected):
    said = {line: cli.runs(line) for line in expected}
    return {line[-70:]: answer for line, answer in said.items() if answer != expected[line]}


def test_a_name_after_thousands_of_files_is_checked(home, cli, guards):
    fill(home, "src", 2100)
    assert not wrong(
        cli,
        {
            "grep -n KEY src/*/*.ts .env": "deny",
            "cp -r src ../copy && rm db/schema.sql": "deny",
            "grep -n KEY src/*/*.ts": None,
            "cp -r src ../copy && rm -rf src": None,
        },
    )


def test_a_name_that_is_written_out_is_checked_however_many_come_before(cli, guards):
    names = [f"build/f{number}.o" for number in range(2100)]
    assert not wrong(
        cli,
        {
            "bash -c true; " * 200 + "bash -c 'rm db/schema.sql'": "deny",
            f"rm {' '.join(names)} db/schema.sql": "deny",
            f"rm {{{','.join(names)},db/schema.sql}}": "deny",
            f"for f in {' '.join(names)} .env; do cat $f; done": "deny",
            f'FILES="{" ".join(names)} .env"; cat $FILES': "deny",
            "cd db; cd ..; " * 700 + "rm db/schema.sql": "deny",
            "find . " + "-exec true ';' " * 6 + "-exec rm db/schema.sql ';'": "deny",
            "bash " + "-e " * 12 + "-c 'cat .env'": "deny",
            f"cat <<{'E' * 300}\ntext\n{'E' * 300}\ncat .env": "deny",
            f"rm {' '.join(names)}": None,
            "rsync -avzhPL a b": "deny",
            "bash -c 'make lint'; " * 200: None,
        },
    )


def test_another_projects_guard_holds_after_many_folders(home, cli):
    other = home.repository("other")
    cli.at(other)("add", "Pushing", "--guard", "block", "--command", "git push")
    visits = "".join(f"(cd d{number}; make); " for number in range(30))
    assert cli.runs(f"{visits} cd ../other; git push") == "deny"
    assert cli.runs(f"{visits} git push; cd ../other; git status") is None


def test_a_guarded_file_deep_in_a_large_folder_is_found(home, cli):
    fill(home, "vendor", 5100)
    home.write("vendor/p0/deep/a.lock", "")
    home.write("vendor/p6/deep/b.lock", "")
    cli("add", "Locks", "--guard", "block", "--files", "vendor/p0/**/*.lock")
    cli("add", "More", "--guard", "block", "--files", "vendor/p6/**/*.lock")
    answer = cli("guard-check", "--command", "rm -rf vendor", exit_code=1)
    assert len(answer["violations"]) == 2


def test_past_the_limit_on_expansion_it_asks_only_if_a_guard_could_match(
    home, cli, guards, low_limits
):
    fill(home, "src", 20)
    spend = "cat src/*/*.ts; "
    assert not wrong(
        cli,
        {
            spend + "cat .env": "deny",
            spend + "cat .en?": "ask",
            spend + "rm db/*": "ask",
            spend + "cp -r src/p0/. db": "ask",
            spend + "cp src/p0/* db": "ask",
            spend + "rm {db,x}/{schema,y}.sql": "ask",
            "sed -i 's/a/console.log(/' src/*/*.ts": "deny",
            spend + "sed -i 's/a/console.log(/' s*/*/*.ts": "deny",
            spend + "cat src/p1/*.ts": None,
            spend + "rm db/*.txt src/*/*.ts": None,
            spend + "cp -r src ../copy; cp -r src copy": None,
            "sed -i s/a/b/ src/*/*.ts": None,
        },
    )


def test_a_glob_that_is_not_expanded(cli, guards):
    assert cli.runs("cat */*/*/*/*/*.k*") == "ask"
    assert cli.runs("cat */*/*/*/*/*.md") is None
    many = "".join(f"rm -f build/{number}*.o; " for number in range(limits.SHELL_GLOBS.most + 5))
    assert (cli.runs(many), cli.runs(many + "rm d*/schema.sql")) == (None, "ask")


@needs_git
def test_a_folder_too_large_to_search(home, cli, guards, low_limits):
    home.write(".gitignore", "node_modules/\n")
    for folder in ("node_modules", "build"):
        fill(home, folder, 20)
    assert cli.runs("rm -rf node_modules build") is None
    cli("add", "Locks", "--guard", "block", "--files", "*.lock")
    assert cli.runs("rm -rf node_modules") is cli.runs("rm -rf node_modules/*/*") is None
    assert cli.runs("rm -rf build") == "ask"


RESTS = {
    "rm db/schema.sql": "ask",
    "cd db; rm schema.sql": "ask",
    "rm -r db/": "ask",
    "rm -rf .": "ask",
    "cat $F": "ask",
    "cat certs/a.key": "ask",
    "git push origin --force": "ask",
    "echo console.log(1) >> a.js": "ask",
    "agentmem sources on": "ask",
    "git add .; rm a.o; git status; make test > out.txt; cat src/app.py": None,
}


@pytest.mark.parametrize(
    "around",
    [
        "echo step; " * 200 + "{}",
        "echo " + "$(echo " * 40 + "$({})" + ")" * 40,
        "eval " * 40 + "{}",
    ],
    ids=["length", "substitutions", "scripts"],
)
def test_past_a_limit_on_the_line_it_asks_only_if_a_guard_could_match(
    cli, guards, monkeypatch, around
):
    if around.startswith("echo step"):
        monkeypatch.setattr(budget, "SHELL_TOKENS", limits.SHELL_TOKENS._replace(most=300))
    quote = "'" if around.startswith("eval") else ""
    lines = {"F=.env; " + around.format(quote + rest + quote): said for rest, said in RESTS.items()}
    if quote:  # each eval reads the text anew, so only a simple command stays within them all
        lines = {k: v for k, v in lines.items() if not {*";$(>"} & set(k.removeprefix("F=.env;"))}
    assert not wrong(cli, lines)


def test_many_wrappers_and_a_long_sed_script(cli, guards):
    assert cli.runs("nice " * 40 + "git push --force") == "ask"
    assert cli.runs("nice " * 40 + "git status") is None
    assert cli.runs(f"sed -i 's/a/{'b' * 600} console.log(/' a.js") == "ask"
    assert cli.runs(f"sed -i 's/a/{'b' * 600}/' a.js") is None


def test_a_script_longer_than_is_read_is_ordinary_work(cli, guards):
    script = "".join(f"echo line {number} >> out.txt\n" for number in range(8000))
    assert (cli.runs(script), cli.runs(script + "rm db/schema.sql")) == (None, "ask")


def test_without_a_guard_no_limit_asks(cli, low_limits):
    assert cli.runs("echo step; " * 200 + "rm -rf . */*/*/*/*/*") is None


def test_the_persons_reply_lets_only_that_call_through(cli, guards):
    def codex_runs(command):
        return cli.decision("Bash", agent="codex", command=command)

    assert codex_runs("cat */*/*/*/*/*.k*") == "deny"
    cli.hook("prompt", agent="codex", prompt="go ahead")
    assert codex_runs("cat */*/*/*/*/*.k*") is None
    assert codex_runs("cat */*/*/*/*/a*.k*") == codex_runs("cat a.key") == "deny"


@pytest.mark.parametrize("value", [f'"{"x" * 2000}"', "[" * 100_000], ids=["large", "deep"])
def test_a_payload_that_cannot_be_read_asks_where_there_is_a_guard(home, cli, monkeypatch, value):
    if "x" in value:
        monkeypatch.setattr(main, "HOOK_PAYLOAD", limits.HOOK_PAYLOAD._replace(most=1000))
    start = json.dumps({"cwd": str(home.project), "tool_name": "Write"})[:-1]
    payload = f'{start}, "tool_input": {{"content": {value}, "file_path": "a"}}}}'.encode()

    def answer(agent="claude", event_name="pre-tool"):
        return main.answer(cli.at(home.path).host, agent, event_name, io.BytesIO(payload))

    assert answer() == ""
    cli("add", "Frozen", "--guard", "block", "--files", "a")
    assert '"ask"' in answer() and '"deny"' in answer("codex")
    assert answer(event_name="post-tool") == ""


def test_a_required_command_is_due_after_a_patch_of_many_files(home, cli):
    home.commit()
    cli("add", "Test", "--guard", "block", "--require", "make test", "--within", "src")
    cli.hook("prompt", agent="codex", prompt="rename it")
    names = [*(f"docs/{number}.txt" for number in range(120)), "src/app.py"]
    for name in names:
        home.write(name, "x")
    patch = "\n".join(f"*** Add File: {name}\n+x" for name in names)
    cli.hook("post-tool", agent="codex", tool_name="apply_patch", tool_input={"command": patch})
    assert "src/app.py was edited" in cli.hook("turn-end", agent="codex")["reason"]


def test_a_long_sum_with_a_shift_hides_no_later_line(cli, guards):
    total = " + ".join(["(1 << 2)"] * 50)
    assert cli.runs(f"echo $(( {total} ))\nrm db/schema.sql") == "deny"
    assert cli.runs("((cd src); rm db/schema.sql; echo $((1)))") == "deny"
    assert cli.runs(f"echo $(( {total} ))\nls") is None
