"""The awkward files of fixtures/configs, each with its right result."""

import json
import os
import re

import pytest

from agentmem.adapters import registry
from agentmem.installer.apply import apply
from agentmem.installer.pending_files import read_config
from agentmem.installer.targets import target_at
from tests.support.home import AGENTMEM, FIXTURES
from tests.support.wiring import clean, exact_state, install, install_of

CASES = [json.loads(line) for line in (FIXTURES / "configs/cases.jsonl").read_bytes().splitlines()]


def cases(expect):
    chosen = [case for case in CASES if case["expect"] == expect]
    return pytest.mark.parametrize("case", chosen, ids=[case["name"] for case in chosen])


def lay_out(home, case):
    if os.name == "nt" and (case.get("link") == "symlink" or "mode" in case):
        pytest.skip("needs POSIX links and modes")
    path = home.path / case["path"]
    real = home.path / "dotfiles" / path.name if "link" in case else path
    home.write(real, case["text"]).chmod(int(case.get("mode", "0644"), 8))
    path.parent.mkdir(parents=True, exist_ok=True)
    if case.get("link") == "symlink":
        path.symlink_to(os.path.relpath(real, path.parent))
    elif case.get("link") == "hardlink":
        path.hardlink_to(real)
    return home.host._replace(system="linux"), path, real


def holds_in_order(new, old):
    rest = iter(new)
    return all(character in rest for character in old)


@cases("edit")
def test_is_wired_undisturbed_repeatable_and_reversible(home, case):
    host, path, real = lay_out(home, case)
    original = exact_state(home.path)

    install(host, case["agent"])

    target = target_at(host, "user")
    server = registry.get(case["agent"]).servers.places(target)[0]
    assert str(AGENTMEM) in str(
        read_config(target, server.file)[server.key[0]]["agentmem"]
    ).replace("\\\\", "\\")
    text = real.read_bytes().decode()
    assert text != case["text"]
    assert holds_in_order(text, case["text"].replace("null", ""))
    if "\r\n" in case["text"]:
        assert not re.search(r"(?<!\r)\n", text)
    if is_plain_json(case["text"]):
        assert is_plain_json(text)
    installed = exact_state(home.path)
    name = path.relative_to(home.path).as_posix()
    assert installed[name][1:] == original[name][1:]

    assert install(host, case["agent"]) == []
    assert exact_state(home.path) == installed

    clean(host)
    assert exact_state(home.path) == original


def is_plain_json(text):
    try:
        json.loads(text.lstrip("\ufeff"))
    except ValueError:
        return False
    return True


@cases("refuse")
def test_is_refused_with_its_line_and_the_other_agents_are_wired(home, case):
    host, _, _ = lay_out(home, case)
    original = exact_state(home.path)

    refused, other = apply(host, install_of(host, case["agent"], "kiro"))

    assert re.match(rf"~/{re.escape(case['path'])}, line \d, column \d: ", refused.error.cause)
    assert other.changes
    assert {k: v for k, v in exact_state(home.path).items() if ".kiro" not in k} == original
    clean(host)
    assert exact_state(home.path) == original
