"""Tab and Enter in real shells, on a terminal."""

import os
import shutil

import pytest

from tests.support.home import AGENTMEM

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX terminal")

SYSTEM_PATH = os.pathsep.join(["/usr/bin", "/bin"])
PROGRAMS = {name: shutil.which(name) for name in ("bash", "zsh", "fish")}
SETUP = {
    "bash": (["--norc", "--noprofile"], 'eval "$(agentmem completion bash)"'),
    "zsh": (["-f"], 'autoload -U compinit; compinit -u -D; eval "$(agentmem completion zsh)"'),
    "fish": (["--no-config"], "agentmem completion fish | source"),
}
HOSTILE = """x1 $(touch ran) `touch ran`; (touch ran) 'a' "b" \\ * !! ~ a:b é"""
# Tab asks the real agentmem. Enter runs a line whose words this writes down.
RECORDER = f"""#!/bin/sh
[ "$1" = completion ] || [ -n "$_ARGCOMPLETE" ] && exec '{AGENTMEM}' "$@"
printf '%s\\n' "$@" > "$HOME/words"
echo RECORDED
"""
LINES = {
    "doct\t": ["doctor"],
    "add --type got\t--guard=bl\t": ["add", "--type", "gotcha", "--guard=block"],
    "install --agents claude,gem\t": ["install", "--agents", "claude,gemini"],
    "show use-p\t": ["show", "use-pnpm"],
    "rm x1\t": ["rm", HOSTILE],
    "show 'my n\t": ["show", "my notes"],
    "import back\t": ["import", "backup.json"],
    "import Bob\\'s/x\t": ["import", "Bob's/x.json"],
}


@pytest.mark.parametrize(
    "name", ["bash", *(pytest.param(name, marks=pytest.mark.browser) for name in ("zsh", "fish"))]
)
def test_tab_completes_and_an_id_stays_text(home, name):
    import pexpect

    assert PROGRAMS[name], f"{name} is not installed"
    for memory_id in ("2026-01-01-use-pnpm", "my notes", HOSTILE):
        home.write(f".agentmem/{memory_id}.md", "A title with $(touch ran) and `touch ran`")
    home.write("backup.json", "")
    home.write("Bob's/x.json", "")
    note = str(home.write(home.root / "notes/one.json", ""))
    (home.bin / "agentmem").unlink()
    home.write(home.bin / "agentmem", RECORDER).chmod(0o755)

    flags, setup = SETUP[name]
    env = {
        **home.env,
        "TERM": "dumb",
        "NOTES": str(home.root / "notes"),
        "PATH": f"{home.bin}{os.pathsep}{SYSTEM_PATH}",
    }
    with pexpect.spawn(PROGRAMS[name], flags, env=env, cwd=home.project, timeout=60) as shell:
        shell.sendline(f"{setup}; agentmem ready")
        shell.expect("RECORDED")
        for typed, expected in {**LINES, "import $NOTES/o\t": ["import", note]}.items():
            shell.sendline(f"agentmem {typed}")
            shell.expect("RECORDED")
            assert (home.path / "words").read_text("utf-8").splitlines() == expected
    assert not (home.project / "ran").exists()
