"""Machines as people have them: shared dotfiles, sudo, PYTHONPATH, a Python that is gone."""

import json
import os
import sys
import sysconfig
import tomllib
import venv

import pytest

from agentmem.adapters import registry
from agentmem.adapters.agents.codex.settings import trust_hash
from agentmem.adapters.command_lines import parse_hook
from agentmem.adapters.hook_protocol import CANNOT_START
from agentmem.adapters.places import Target
from agentmem.doctor.checks.capture import check_capture_model
from agentmem.doctor.checks.store import check_git
from agentmem.doctor.run import read_checks
from agentmem.doctor.wirings import discover_wiring
from agentmem.installer.plan import plan
from tests.support.home import AGENTMEM, REPOSITORY, Home, snapshot
from tests.support.wiring import clean, install, install_of

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs sh, links and user ids")

THEIR_HOOK = '[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "./mine.sh"\n'


@pytest.fixture
def linked(home):
    """The link that uv and pipx make."""
    link = home.path / ".local/bin/agentmem"
    link.parent.mkdir(parents=True)
    link.symlink_to(AGENTMEM)


def problems(home):
    found = (f for wiring in discover_wiring(home.host, []) for f in read_checks(wiring))
    return [finding.detail for finding in found if finding.name != "trust"]


@pytest.mark.parametrize("program", ['"$HOME/%s"', '"${HOME}/%s"', "~/%s"])
def test_hook_lines_that_go_by_the_home_folder_are_kept(home, linked, program):
    install(home.host, "claude")
    settings = home.path / ".claude/settings.json"
    spelled = json.dumps(program % ".local/bin/agentmem")[1:-1]
    settings.write_text(settings.read_text().replace(f"'{AGENTMEM}'", spelled))
    assert problems(home) == [] and install(home.host, "claude") == []

    (home.path / ".local/bin/agentmem").unlink()
    assert "is gone" in problems(home)[0]


def test_a_portable_install_works_and_stays(home, cli, linked):
    agents = ["claude", "copilot", "opencode", "codex"]
    done = cli("install", *agents, "--portable", "--yes")
    assert done["ok"]
    files = snapshot(home.path)
    named = [name for name, data in files.items() if os.fsencode(AGENTMEM) in (data or b"")]
    assert [name for name in named if not name.startswith(".local")] == []
    assert problems(home) == [] and install(home.host, *agents) == []


@pytest.mark.parametrize("agent", registry.NAMES)
def test_a_portable_install_gives_the_same_files_on_two_machines(tmp_path, agent):
    written = []
    for home in (Home(tmp_path / "laptop"), Home(tmp_path / "desk")):
        program = home.write(home.path / ".local/bin/agentmem", "")
        changes = install(home.host, agent, executable=program, portable=True)
        written.append({change.path.relative_to(home.path): change.after for change in changes})
        assert install(home.host, agent, executable=program) == []
        clean(home.host, agent)
        assert not any(change.path.exists() for change in changes)
    assert written[0] == written[1] != {}


def test_a_server_that_sh_starts_keeps_its_flags_and_is_missed_when_gone(home, linked):
    install(home.host, "codex")
    config = home.path / ".codex/config.toml"
    config.write_text(config.read_text().replace('"mcp"', '"mcp", "--tools", "all"'))
    install(home.host, "codex", portable=True)
    entry = tomllib.loads(config.read_text())["mcp_servers"]["agentmem"]
    assert (entry["command"], entry["args"][2:]) == ("/bin/sh", ["sh", "mcp", "--tools", "all"])
    (home.path / ".local/bin/agentmem").unlink()
    assert problems(home) == ["$HOME/.local/bin/agentmem is gone"]


def test_codex_hooks_go_where_the_person_has_theirs(home):
    config, separate = home.path / ".codex/config.toml", home.path / ".codex/hooks.json"
    install(home.host, "codex", mcp=False)
    home.write(config, THEIR_HOOK)
    assert "now puts in ~/.codex/config.toml" in problems(home)[0]

    install(home.host, "codex")
    hooks = tomllib.loads(config.read_text())["hooks"]
    assert not separate.exists() and len(hooks["Stop"]) == 2 and len(hooks["PreToolUse"]) == 1
    assert problems(home) == [] and install(home.host, "codex") == []
    clean(home.host, "codex")
    assert config.read_text() == THEIR_HOOK


def test_install_says_when_codex_needs_its_trust_again(home):
    def notes():
        return plan(home.host, install_of(home.host, "codex"))[0].notes

    assert notes() == []
    install(home.host, "codex")
    file, config = home.path / ".codex/hooks.json", home.path / ".codex/config.toml"
    data = json.loads(file.read_text())
    (group,) = data["hooks"]["PreToolUse"]
    group["matcher"] = "^(apply_patch|Bash)$"
    file.write_text(json.dumps(data))
    hashed = trust_hash("PreToolUse", group, group["hooks"][0], home.host)
    record = f'[hooks.state."{file}:pre_tool_use:0:0"]\ntrusted_hash = "{hashed}"\n'
    config.write_text(config.read_text() + record)
    assert "trust it again" in notes()[0]


def test_root_leaves_another_users_home_alone(home, cli, monkeypatch):
    if os.geteuid() == 0:
        os.chown(home.path, 12345, 12345)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    before = snapshot(home.path)
    for command in ("install", "init", "clean"):
        done = cli.run(command, "claude", "--yes", *["--no-capture"] * (command != "clean"))
        assert done.code == 1 and "without sudo" in done.err
    assert snapshot(home.path) == before


@pytest.mark.parametrize("absolute", [False, True])
def test_a_projects_modules_are_never_imported(home, cli, absolute):
    """In an environment like an installed one: our .pth file, and a launcher as pip writes it."""
    venv.create(home.root / "env", symlinks=True)
    (site,) = home.root.glob("env/lib/*/site-packages")
    (site / "_paths.pth").write_text(f"{REPOSITORY}\n{sysconfig.get_path('purelib')}\n")
    (site / "agentmem.pth").write_bytes((REPOSITORY / "scripts/agentmem.pth").read_bytes())
    launcher = home.write(home.root / "agentmem", "import re, agentmem.__main__ as m; m.main()")
    for name in ("types.py", "json.py", "sqlite3/__init__.py"):
        home.write(f"src/{name}", "raise SystemExit('shadowed')")
    cli("add", "Frozen", "Generated.", "--guard", "block", "--files", "a.sql")
    edit = {"cwd": str(home.project), "tool_name": "Write", "tool_input": {"file_path": "a.sql"}}

    done = home.spawn(
        [home.root / "env/bin/python", launcher, "hook", "claude", "pre-tool"],
        stdin=json.dumps(edit),
        env={"PYTHONPATH": str(home.project / "src") if absolute else "src"},
    )
    assert '"deny"' in done.stdout, done.stderr


def test_a_program_that_uses_the_library_keeps_its_path(home):
    home.write("src/mine.py", "")
    env = {"PYTHONPATH": "src"}
    assert home.spawn([sys.executable, "-c", "import agentmem, mine"], env=env).returncode == 0


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "cursor", "windsurf"])
def test_the_person_is_told_when_the_programs_python_is_gone(home, agent):
    program = home.write(home.root / "old/agentmem", "#!/gone/python3.11\n")
    program.chmod(0o755)
    adapter, target = registry.get(agent), Target(home.host, "user", home.project, str(program))

    def printed(event_name):
        line = adapter.protocol.command(target, event_name)
        assert parse_hook(line) == (str(program), ("hook", agent, event_name))
        done = home.spawn(["/bin/sh", "-c", line])
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    assert CANNOT_START in str(json.loads(printed("session-start")))
    assert printed("pre-tool") == ""
    program.unlink()  # as for a teammate who never had it
    assert printed("session-start") == ""


def test_init_says_what_a_teammate_without_agentmem_sees(cli):
    steps = " ".join(cli("init", "claude", "--yes", "--no-hooks")["steps"])
    assert "ENOENT" in steps and "README" in steps


def test_missing_programs_are_warned_of(home, cli):
    install(home.host, "claude")
    assert "claude is not on PATH" in next(check_capture_model(home.host, ["claude"])).detail
    cli("config", "capture.enabled", "false")
    assert [*check_capture_model(home.host, ["claude"]), *check_git(home.host)] == []
    (home.bin / "git").unlink()
    assert "known by its path" in next(check_git(home.host)).detail
