"""Wiring that came with dotfiles or a clone, so that this machine has no receipt for it."""

import pytest

from agentmem.capture.log import log_path
from agentmem.doctor.run import read_checks
from agentmem.doctor.wirings import discover_wiring
from agentmem.installer.receipt import install_dir
from agentmem.store.store import Store
from tests.support.wiring import install


def forget_receipt(home):
    (install_dir(home.host) / "receipt.json").unlink()


def problems(home):
    found = (f for wiring in discover_wiring(home.host, []) for f in read_checks(wiring))
    return [finding for finding in found if finding.name != "trust"]


@pytest.mark.parametrize(
    ("agent", "left_behind", "loss"),
    [
        ("codex", ".codex/hooks.json", "nothing is recalled"),
        ("cursor", ".cursor/hooks.json", "nothing is recalled"),
        ("codex", ".codex/config.toml", "cannot search"),
    ],
)
def test_a_part_that_was_left_behind_is_a_warning(home, agent, left_behind, loss):
    install(home.host, agent)
    (home.path / left_behind).unlink()
    forget_receipt(home)
    (finding,) = problems(home)
    assert finding.status == "warn" and loss in finding.detail
    assert finding.fix == f"Run `agentmem install {agent}`."
    finding.repair()
    assert problems(home) == [] and (home.path / left_behind).exists()


def test_hooks_that_the_person_left_out_are_not_missed(home):
    install(home.host, "codex", hooks=False)
    assert problems(home) == []


@pytest.mark.parametrize("own", [{}, {"hooks": False}])
def test_a_project_needs_no_hooks_if_the_person_has_or_declined_them(home, own):
    install(home.host, "codex", scope="project", hooks=False)
    forget_receipt(home)
    assert [finding.status for finding in problems(home)] == ["warn"]
    install(home.host, "codex", **own)
    assert problems(home) == []


@pytest.mark.parametrize(("hers", "theirs"), [("cursor", "claude"), ("gemini", "codex")])
def test_a_teammate_hears_only_of_her_agents_and_one_answer_on_capture(home, cli, hers, theirs):
    install(home.host, hers, theirs, scope="project")
    forget_receipt(home)
    (home.path / f".{hers}").mkdir()
    checks = cli("doctor")["checks"]
    assert {check["agent"] for check in checks} == {hers, "agentmem"}
    (capture,) = (check["detail"] for check in checks if check["name"] == "capture")

    status = cli.run("status").out
    assert [line.split()[0] for line in status.split("\n\n")[0].splitlines()[1:]] == [hers]
    assert status.splitlines()[1].endswith("no model") and capture in status
    assert theirs in cli.run("status", theirs).out

    cli("model", "openai:small", "--url", "http://127.0.0.1:9/v1")
    assert "no model" not in cli.run("status").out


def test_status_and_doctor_both_name_a_capture_that_failed(home, cli):
    with Store(home.host) as store:
        home.write(log_path(store), "2027-01-02T10:00:00 failed the model did not answer\n")
    (detail,) = (
        check["detail"]
        for check in cli("doctor", exit_code=1)["checks"]
        if check["name"] == "capture"
    )
    assert "did not answer" in detail and detail in cli.run("status").err
