"""`agentmem.install`, `clean`, `status` and `doctor`, as a program calls them."""

import subprocess
import sys

import pytest

import agentmem
from agentmem.doctor.self_test import copy_fixture_home
from tests.support.wiring import exact_state, own_state_apart


@pytest.fixture
def host(home):
    copy_fixture_home("claude", own_state_apart(home).host)
    return home.host


def test_install_status_doctor_and_clean_print_nothing_and_restore_the_files(host, capfd):
    original = exact_state(host.home)

    planned = agentmem.install(["claude"], dry_run=True, capture=False, host=host)
    assert (planned.ok, planned.applied, planned.has_changes) == (True, False, True)
    assert exact_state(host.home) == original

    done = agentmem.install(host=host)
    assert (done.ok, done.applied, done.wired, done.doctor.ok) == (True, True, ["claude"], True)
    assert done.agents[0].changes == planned.agents[0].changes
    assert repr(done) == "<InstallResult ['claude'] ok=True applied=True>"
    assert [(s.name, s.scopes) for s in agentmem.status(host=host) if s.wired] == [
        ("claude", ["user"])
    ]

    assert agentmem.clean(dry_run=True, host=host).has_changes
    assert agentmem.status("claude", host=host)[0].wired
    assert agentmem.clean(host=host).ok
    assert not agentmem.doctor(["claude"], host=host).ok
    assert exact_state(host.home) == original
    assert capfd.readouterr() == ("", "")


def test_project_and_scope_choose_the_files(host, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    where = {"project": other, "host": host}

    agentmem.install(["claude"], scope="project", hooks=False, check=False, **where)

    assert (other / ".mcp.json").is_file()
    assert agentmem.status(["claude"], scope="project", **where)[0].scopes == ["project"]
    assert not agentmem.status(["claude"], scope="user", **where)[0].wired
    assert not agentmem.status(["claude"], host=host)[0].wired
    report = agentmem.doctor(["claude"], scope="user", **where)
    assert [f.name for f in report.findings if f.status == "fail"] == ["wired"]


@pytest.mark.parametrize("function", ["install", "clean", "status", "doctor"])
def test_a_wrong_argument_is_refused_before_anything_changes(host, function):
    original, call = exact_state(host.home), getattr(agentmem, function)
    with pytest.raises(agentmem.UsageError, match="not a scope"):
        call(["claude"], scope="team", host=host)
    with pytest.raises(agentmem.NotFound, match="not a folder"):
        call(["claude"], project="missing", host=host)
    assert exact_state(host.home) == original


@pytest.mark.parametrize("function", ["install", "clean"])
def test_an_empty_list_does_not_mean_every_agent(host, function):
    with pytest.raises(agentmem.UsageError, match="empty"):
        getattr(agentmem, function)([], host=host)


@pytest.mark.parametrize(
    ("settings", "wired"),
    [('{"permissions": {"allow": ["mcp__agentmem"]}}', False), ('{"hooks": "agentmem', True)],
    ids=["only a permission", "a broken file that names us"],
)
def test_status_and_doctor_agree_on_whether_an_agent_is_wired(host, settings, wired):
    from agentmem.doctor.wirings import discover_wiring

    (host.home / ".claude/settings.json").write_text(settings)

    assert agentmem.status(["claude"], host=host)[0].wired is wired
    assert ("claude" in [found.agent.name for found in discover_wiring(host, [])]) is wired


CALL = "assert not agentmem.doctor(['claude']).ok"
IMPORT = "import agentmem.doctor.run; assert callable(agentmem.doctor.run.run_checks)"


@pytest.mark.parametrize(
    "steps", [(CALL, IMPORT, CALL), (IMPORT, CALL, IMPORT)], ids=["call", "import"]
)
def test_doctor_is_a_function_and_a_package_whichever_comes_first(home, steps):
    same = "from agentmem import doctor; assert doctor is agentmem.doctor"
    code = "\n".join(["import agentmem", *steps, same])

    done = subprocess.run(
        [sys.executable, "-c", code], env=home.env, cwd=home.path, capture_output=True, text=True
    )

    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
