import json
import os
import re

import pytest

from agentmem.capture.contradictions import judge, likely_pairs
from agentmem.llm.model import LanguageModel
from agentmem.store.store import Store
from agentmem.store.write import links, promote
from tests.support.fake_api import FakeModel
from tests.support.sessions import calls_of, fake_program
from tests.support.wiring import install

NOTES = {
    "tabs": "Indent Python files with tabs",
    "spaces": "Indent Python files with four spaces",
    "port-a": "The staging database is on port 5433",
    "port-b": "The staging database is on port 6543",
    "logo": "The logo is teal",
}


@pytest.fixture(autouse=True)
def _notes(home):
    for name, text in NOTES.items():
        home.write(f".agentmem/{name}.md", text)


def ids(pairs):
    return sorted(pair["ids"] for pair in pairs)


def add_twins(home, number):
    for n in range(number):
        for port in (1, 2):
            home.write(f".agentmem/s{n}-{port}.md", f"Service svc{n} of team{n} uses slot{port}")


def test_without_a_model_the_pairs_are_listed_as_unjudged(home):
    data = home.json("check")
    assert ids(data["unjudged"]) == [["port-a", "port-b"], ["spaces", "tabs"]]
    assert data["contradictions"] == []
    shown = home.run("check", "--limit", "1").stdout
    assert "1 likely pair unjudged" in shown and "1 less likely pair left out" in shown


def test_a_contradiction_is_printed_with_both_ids_and_the_reason(home):
    def about_ports(prompt):
        (block,) = [block for block in prompt.split("<pair>") if "5433" in block]
        number = int(re.search(r"Pair (\d+)", block)[1])
        return {"contradictions": [{"pair": number, "reason": "Two ports\x1b[2J."}]}

    with FakeModel(home) as model:
        model.say(about_ports)
        done = home.run("check")
    assert done.returncode == 1
    assert done.stdout.startswith("Contradiction: Two ports[2J.\n  port-a: The staging")
    assert "  port-b: " in done.stdout and "1 contradiction in 2 likely pairs" in done.stdout
    assert "teal" not in model.prompts[0]


def test_a_settled_contradiction_is_not_raised_again(home):
    with Store(home.host) as store:
        links.link(store, "port-b", "port-a", "supersedes")
        assert ids(pair.to_json() for pair in likely_pairs(store)) == [["spaces", "tabs"]]


def test_a_global_copy_makes_no_further_pairs(home):
    with Store(home.host) as store:
        for name in ("port-a", "logo"):
            promote.promote(store, name, "global")
        pairs = [pair.to_json() for pair in likely_pairs(store)]
    assert sorted(map(sorted, ids(pairs))) == [["port-a", "port-b"], ["spaces", "tabs"]]


def test_pairs_grow_with_the_store_and_the_most_similar_come_first(home):
    add_twins(home, 120)
    with Store(home.host) as store:
        pairs = likely_pairs(store)
    assert len(pairs) <= 3 * 245
    twins = {(f"s{n}-1", f"s{n}-2") for n in range(120)}
    assert twins <= {(pair.a.id, pair.b.id) for pair in pairs[:122]}


def test_a_model_that_fails_midway_keeps_what_it_found(home):
    add_twins(home, 25)
    replies = iter(f'{{"contradictions": [{{"pair": {n}, "reason": "r"}}]}}' for n in (2, 99))
    with Store(home.host) as store:
        pairs = likely_pairs(store)
    verdict = judge(
        LanguageModel("mock", lambda *request: next(replies), 1), pairs, lambda *done: None
    )
    assert verdict.contradictions == [pairs[1]._replace(reason="r")]
    assert verdict.unjudged == pairs[20:]
    assert "must be at most" in verdict.failure.cause


@pytest.fixture
def agents(home):
    """Puts two agents on PATH, and tells which of them have been asked."""
    if os.name == "nt":
        pytest.skip("the stand-in CLIs are POSIX scripts")
    reply = '{"contradictions": []}'
    printed = {"claude": {"result": reply}, "opencode": {"type": "text", "part": {"text": reply}}}
    for name, answer in printed.items():
        fake_program(home, name, f"print({json.dumps(answer)!r})")
    return lambda: [name for name in printed if calls_of(home, name)]


def test_only_a_wired_or_chosen_agent_is_asked_and_it_is_named(home, cli, agents):
    assert cli("check")["model"] is None and agents() == []
    install(home.host, "opencode")
    assert "Asked opencode." in cli.run("check").out
    assert agents() == ["opencode"]
    cli("model", "claude")
    assert cli("check")["model"] == "claude:haiku"


def test_wiring_that_came_with_a_clone_chooses_no_model(home, cli, agents):
    install(home.host, "claude", scope="project")
    (home.host.state_dir / "install/receipt.json").rename(home.root / "receipt.json")
    assert cli("check")["model"] is None and agents() == []
    (home.root / "receipt.json").rename(home.host.state_dir / "install/receipt.json")
    assert cli("check")["model"] == "claude:haiku"
