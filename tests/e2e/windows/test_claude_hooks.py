"""Claude Code on Windows runs hooks in Git Bash if there is one, and otherwise in PowerShell."""

import json
import os

import pytest

from agentmem.adapters import registry
from agentmem.adapters.command_lines import portable_form
from agentmem.doctor.run import run_checks
from tests.support.home import AGENTMEM
from tests.support.wiring import clean, install

# Nobody has trusted the folder, `claude` is not installed, and a test machine may be busy.
ASIDE = ("trust", "capture", "speed")


@pytest.fixture
def windows(home):
    return home.host._replace(system="windows")


def handlers(folder):
    hooks = json.loads((folder / ".claude/settings.json").read_bytes())["hooks"]
    return [handler for group in hooks["UserPromptSubmit"] for handler in group["hooks"]]


def test_a_released_line_becomes_a_call_that_needs_no_shell(home, windows):
    line = "'C:/Tools/agentmem.exe' hook claude prompt 2>/dev/null || true"
    group = {"hooks": [{"type": "command", "command": line, "timeout": 30}]}
    settings = home.write(
        home.path / ".claude/settings.json", json.dumps({"hooks": {"UserPromptSubmit": [group]}})
    )

    install(windows, "claude")

    call = {"command": str(AGENTMEM), "args": ["hook", "claude", "prompt"]}
    assert handlers(home.path) == [{"type": "command", **call, "timeout": 30}]
    assert install(windows, "claude") == []
    findings = [f for f in run_checks(windows, ["claude"]).findings if f.name not in ASIDE]
    assert [f.detail for f in findings if f.agent == "claude" and f.status != "ok"] == []
    assert "hooks" in {f.name for f in findings}

    clean(windows, "claude")
    assert b"agentmem" not in settings.read_bytes()


def test_settings_copied_to_another_system_get_a_line_again(home, windows):
    install(windows, "claude")
    install(windows._replace(system="linux"), "claude")
    [handler] = handlers(home.path)
    assert "args" not in handler
    assert handler["command"].endswith(" hook claude prompt")


def test_a_team_on_several_systems_settles_on_one_line(home, windows):
    linux = windows._replace(system="linux")
    install(linux, "claude", scope="project")
    install(windows, "claude", scope="project")

    [handler] = handlers(home.project)
    assert handler["command"] == portable_form("agentmem hook claude prompt")
    assert install(linux, "claude", scope="project") == []
    findings = run_checks(home.host, ["claude"]).findings
    assert [f for f in findings if f.status == "fail" or "would not write" in f.detail] == []


def test_git_bash_is_found_beside_git(home, windows):
    claude = registry.get("claude")
    folder = home.root / "Git"
    host = windows._replace(env={"PATH": str(folder / "cmd")})
    home.write(folder / "cmd" / AGENTMEM.name.replace("agentmem", "git"), "").chmod(0o755)
    assert claude.protocol.shell_in_use(host) == "powershell"
    home.write(folder / "bin/bash.exe", "")
    assert claude.protocol.shell_in_use(host) == "sh"


def test_doctor_does_not_pass_lines_that_it_could_not_run(windows):
    host = windows._replace(env={**windows.env, "PATH": str(AGENTMEM.parent)})
    agent, shell = ("windsurf", "Git Bash") if os.name == "nt" else ("codex", "PowerShell")
    install(host, agent)
    [hooks] = [f for f in run_checks(host, [agent]).findings if f.name == "hooks"]
    assert hooks.status == "warn", hooks.detail
    assert f"not run, since {shell} was not found" in hooks.detail


def test_an_agent_that_drops_the_arguments_gets_no_reply(home):
    done = home.run(stdin="{}", env={"CLAUDE_PROJECT_DIR": str(home.project)})
    assert (done.returncode, done.stdout) == (0, "")
    assert "install" in home.run().stdout
