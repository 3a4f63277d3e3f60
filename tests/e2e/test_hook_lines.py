"""The hook lines that Cursor runs: in the person's shell, with the payload on stdin or appended."""

import json
import os
import shutil

import pytest

from agentmem.adapters import registry
from agentmem.adapters.command_lines import hook_lines, parse_hook
from agentmem.adapters.events import Event
from agentmem.adapters.hook_protocol import CANNOT_START
from agentmem.doctor.run import repair, run_checks
from tests.support.home import AGENTMEM, REPOSITORY
from tests.support.wiring import clean, exact_state, install, own_state_apart

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX shells")

SHELLS = {name: shutil.which(name) for name in ("sh", "bash", "zsh", "fish")}
FILES = {"claude": ".claude/settings.json", "cursor": ".cursor/hooks.json"}
# Text that any second round of expansion or unescaping would change.
AWKWARD = """it's "$HOME" `id` 100%s é"""

every_way = pytest.mark.parametrize(
    ("shell", "appended"),
    [
        pytest.param(shell, appended, marks=pytest.mark.browser if shell in ("zsh", "fish") else ())
        for shell in SHELLS
        for appended in (False, True)
        if not (shell == "fish" and appended)  # it has no here-documents
    ],
)
every_source = pytest.mark.parametrize(
    "source", ["cursor user", "cursor project", "claude user", "claude portable", "plugin"]
)


def lines_in(path):
    return {parse_hook(line).words[-1]: line for line in hook_lines(json.loads(path.read_bytes()))}


def wire(home, source):
    """Return the lines by event, and the program that they start."""
    if source == "plugin":
        return lines_in(REPOSITORY / "plugin/hooks/hooks.json"), home.bin / "agentmem"
    agent, how = source.split()
    if how == "project":
        install(home.host, agent, scope="project")
        return lines_in(home.project / FILES[agent]), home.bin / "agentmem"
    program = home.path / "it's $(my) `bin`" / "agentmem"
    program.parent.mkdir()
    program.symlink_to(AGENTMEM)
    install(home.host, agent, executable=program, portable=how == "portable", mcp=False)
    return lines_in(home.path / FILES[agent]), program


def fire(home, shell, appended, line, event):
    assert SHELLS[shell], f"{shell} is not installed"
    event = event._replace(session="one", folder=str(home.project))
    payload = json.dumps(registry.get("cursor").protocol.sample(event), ensure_ascii=False)
    if appended:
        line, payload = f"{line} <<'CURSOR_HOOK_EOF'\n{payload}\nCURSOR_HOOK_EOF", ""
    return home.spawn([SHELLS[shell], "-c", line], stdin=payload)


@every_way
@every_source
def test_the_payload_arrives_and_is_answered_once(home, cli, source, shell, appended):
    guarded = home.write(f"db/{AWKWARD}.sql", "")
    cli("add", "Schema is frozen", "--files", "db/*.sql", "--guard", "block")
    cli("add", "Git habits", "We never rebase.", "--pin")
    lines, _ = wire(home, source)

    start = fire(home, shell, appended, lines["session-start"], Event("session-start"))
    edit = fire(home, shell, appended, lines["pre-tool"], Event("pre-tool", writes=(str(guarded),)))

    assert [(done.returncode, done.stderr) for done in (start, edit)] == [(0, ""), (0, "")]
    assert "We never rebase." in json.loads(start.stdout)["additional_context"]
    assert json.loads(edit.stdout)["permission"] == "deny"
    assert """it's "$HOME" `id` 100%s""" in json.loads(edit.stdout)["agent_message"]


@every_way
@every_source
def test_a_missing_or_broken_program_blocks_nothing(home, source, shell, appended):
    lines, program = wire(home, source)

    def outcome(event_name):
        done = fire(home, shell, appended, lines[event_name], Event(event_name))
        return done.returncode, done.stdout

    program.unlink()
    assert outcome("session-start") == outcome("pre-tool") == (0, "")
    home.write(program, "#!/bin/sh\nexit 2\n").chmod(0o755)
    assert outcome("pre-tool") == (0, "")
    code, printed = outcome("session-start")
    assert code == 0
    assert source == "plugin" or CANNOT_START in "".join(json.loads(printed).values())


def respell(path, event_names, spelling):
    text = path.read_text()
    for event_name, line in lines_in(path).items():
        if event_names is None or event_name in event_names:
            call = parse_hook(line)
            old = spelling.format(program=call.program, words=" ".join(call.words))
            text = text.replace(json.dumps(line), json.dumps(old))
    path.write_text(text)


def hooks_finding(report):
    [found] = [finding for finding in report.findings if finding.name == "hooks"]
    return found


@pytest.mark.parametrize(
    ("agent", "scope", "event_names", "spelling"),
    [
        ("cursor", "user", None, "'{program}' {words} 2>/dev/null || true"),
        # This event has the same answer without a payload.
        ("cursor", "project", ["pre-mcp"], "{program} {words} 2>/dev/null || true"),
        ("claude", "project", None, "{program} {words}; exit 0"),
    ],
)
def test_doctor_fails_a_line_that_loses_the_payload_and_mends_it(
    home, agent, scope, event_names, spelling
):
    (own_state_apart(home).path / ".cursor").mkdir()
    original = exact_state(home.path)
    install(home.host, agent, scope=scope, mcp=False)
    respell((home.path if scope == "user" else home.project) / FILES[agent], event_names, spelling)

    report = repair(home.host)

    [fixed] = [finding for finding in report.fixed if finding.name == "hooks"]
    assert fixed.status == "fail" and "no payload" in fixed.detail
    assert hooks_finding(report).status == "ok"
    clean(home.host, agent, scope=scope)
    assert exact_state(home.path) == original


def test_without_cursor_such_a_line_of_claude_code_is_only_a_warning(home):
    install(home.host, "claude", mcp=False)
    respell(home.path / FILES["claude"], ["prompt"], "'{program}' {words} || true")
    found = hooks_finding(run_checks(home.host))
    assert found.status == "warn" and "the prompt hook gets no payload" in found.detail


def test_a_teams_line_for_every_system_stays_one_when_it_is_mended(home):
    settings = home.project / FILES["claude"]
    install(home.host, "claude", scope="project")
    respell(settings, None, "{program} {words}; exit 0")
    install(home.host, "claude", scope="project")
    assert lines_in(settings) == lines_in(REPOSITORY / "plugin/hooks/hooks.json")
