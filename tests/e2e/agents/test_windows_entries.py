"""Claude Code accepts and runs the hook entries that install writes for Windows."""

import pytest

from tests.support.wiring import install

pytestmark = pytest.mark.agents


@pytest.mark.parametrize("scope", ["user", "project"])
def test_they_bring_context_and_deny_a_guarded_edit(home, cli, real, scope):
    claude = real("claude")
    ledger = home.write("ledger.py", "x = 1\n")
    cli("config", "capture.enabled", "false")
    cli("add", "Git habits", "We never rebase shared branches.", "--pin")
    cli("add", "Ledger is frozen", "--files", "ledger.py", "--guard", "block")
    install(home.host._replace(system="windows"), "claude", scope=scope, mcp=False)

    session = claude.run("Go on", claude.shell("echo 'x = 2' > ledger.py"))

    assert session.before(0).count("never rebase shared branches") == 1
    assert session.added_by(0, "Ledger is frozen")
    assert ledger.read_bytes() == b"x = 1\n"
