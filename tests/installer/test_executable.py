"""The command that install wires."""

import json
import os
import sys

import pytest

from agentmem import __version__
from agentmem.adapters.command_lines import hook_lines
from agentmem.installer.executable import lasting_executable
from tests.support.home import AGENTMEM
from tests.support.wiring import clean, install

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs sh or symlinks")


@posix_only
def test_the_wired_command_runs_from_an_awkward_path_and_blocks_nothing_once_gone(home):
    program = home.root / "it's $HOME `x`" / "agentmem"
    program.parent.mkdir()
    program.symlink_to(AGENTMEM)
    home.write(".agentmem/a.md", "---\nguard: block\nfiles: a.lock\n---\nGenerated.\n")
    home.write("json.py", "raise SystemExit(2)\n")
    install(home.host, "claude", executable=program)
    settings = json.loads((home.path / ".claude/settings.json").read_text())
    [line] = hook_lines(settings["hooks"]["PreToolUse"])
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(home.project / "a.lock")}}
    payload = json.dumps({"session_id": "s", "cwd": str(home.project), **edit})

    def hook():
        return home.spawn(["/bin/sh", "-c", line], stdin=payload, env={"PATH": "/usr/bin:/bin"})

    assert '"deny"' in hook().stdout
    program.unlink()
    done = hook()
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert clean(home.host)


@posix_only
def test_a_path_with_a_version_in_it_is_wired_by_its_lasting_link(home, monkeypatch):
    script = home.write(home.root / f"Cellar/agentmem/{__version__}/bin/agentmem", "#!/bin/sh\n")
    script.chmod(0o755)
    monkeypatch.setattr(sys, "argv", [str(script)])
    assert lasting_executable(home.host) == str(script)  # PATH has another agentmem
    (home.bin / "agentmem").unlink()
    (home.bin / "agentmem").symlink_to(script)
    assert lasting_executable(home.host) == str(home.bin / "agentmem")
