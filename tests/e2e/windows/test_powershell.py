"""The hook lines written for Windows, run by PowerShell 7 on Linux."""

import shlex

import pytest

from agentmem.adapters import registry
from agentmem.adapters.command_lines import hook_command, portable_form
from agentmem.doctor.run import run_checks
from tests.support.home import AGENTMEM, prepared
from tests.support.wiring import install

pytestmark = pytest.mark.windows
IN_POWERSHELL = [
    a.name
    for a in registry.every()
    if a.protocol.events and a.protocol.windows_shell == "powershell"
]


@pytest.fixture
def pwsh(home):
    """Put PowerShell on the test's PATH, and return a function that runs a line in it."""
    folder = prepared("powershell")
    variables = {
        "DOTNET_ROOT": folder / "lib/dotnet",
        "POWERSHELL_TELEMETRY_OPTOUT": 1,
        "POWERSHELL_UPDATECHECK": "Off",
    }
    words = shlex.join([*(f"{k}={v}" for k, v in variables.items()), str(folder / "bin/pwsh")])
    program = home.write(home.bin / "pwsh", f'#!/bin/sh\nexec env {words} "$@"\n')
    program.chmod(0o755)

    def run(line):
        done = home.spawn([program, "-NoProfile", "-NonInteractive", "-Command", line], stdin="{}")
        return done.returncode, done.stdout

    return run


def test_any_path_is_quoted_and_no_failure_reaches_the_agent(home, pwsh):
    program = home.write("Zoë’s ‘a’ ‚b‛ “c” it's $(d) `e` [f]; &/agentmem", "")
    program.write_bytes(b'#!/bin/sh\necho "$@" "$(cat)"; exit 2\n')
    program.chmod(0o755)
    line = hook_command("powershell", str(program), "codex", "prompt")
    assert pwsh(line) == (0, "hook codex prompt {}\n")
    program.unlink()
    assert pwsh(line) == (0, "")


def test_a_projects_line_runs_in_both_shells_with_or_without_agentmem(home, pwsh):
    line = portable_form(hook_command("sh", "agentmem", "claude", "prompt"))

    def in_sh():
        done = home.spawn(["/bin/sh", "-c", line], stdin="{}")
        return done.returncode, done.stdout

    program = home.bin / "agentmem"
    program.unlink()
    assert pwsh(line) == in_sh() == (0, "")
    home.write(program, '#!/bin/sh\necho "$@" "$(cat)"; exit 2\n').chmod(0o755)
    assert pwsh(line) == in_sh() == (0, "hook claude prompt --if-payload {}\n")
    as_in_cursor = f"'[1]' | & {{ $input | {line} }}"
    assert pwsh(as_in_cursor) == (0, "hook claude prompt --if-payload [1]\n")


@pytest.mark.parametrize(
    ("agent", "scope"), [*((name, "user") for name in IN_POWERSHELL), ("claude", "project")]
)
def test_every_hook_answers(home, pwsh, agent, scope):
    program = home.root / "Zoë’s tools" / "agentmem"
    program.parent.mkdir()
    program.symlink_to(AGENTMEM)
    windows = home.host._replace(system="windows")
    install(windows, agent, scope=scope, executable=program, mcp=False)

    [hooks] = [f for f in run_checks(windows, [agent]).findings if f.name == "hooks"]

    assert hooks.status == "ok", hooks.detail


def test_tab_completes_and_an_id_stays_text(home, pwsh):
    home.write(".agentmem/x1 $(ni ran) 'a'.md", "A title")
    setup = "agentmem completion powershell | Out-String | Invoke-Expression"
    home.write("backup.json", "")
    for typed, expected in {
        "import back": "./backup.json",
        "doct": "'doctor'",
        "rm x1": "'x1 $(ni ran) ''a'''",
    }.items():
        line = f"agentmem {typed}"
        tab = f"(TabExpansion2 '{line}' {len(line)}).CompletionMatches.CompletionText"
        assert pwsh(f"{setup}; {tab}") == (0, f"{expected}\n")
    assert not (home.project / "ran").exists()
