"""Facts that replace a known memory, or that hold in every project."""

import re

from tests.capture.session.helpers import facts
from tests.support.sessions import CHAT, Session

PNPM = {"title": "Package manager", "content": "Install the packages with pnpm, and never npm."}
NPM = {"title": "Package manager", "content": "Install the packages with npm, and never pnpm."}


def recalled(store):
    return [hit.memory.content for hit in store.recall("which package manager installs packages?")]


def test_a_reversed_decision_supersedes_the_old_one_also_when_it_returns(
    home, cli, store, capture, model
):
    last = cli("add", PNPM["title"], PNPM["content"])["id"]
    for name, decision in (("a", NPM), ("b", PNPM)):
        model.say(facts({**decision, "supersedes": last}))
        (new,) = capture(Session(home, name).person(CHAT)).saved
        assert "superseded" in store.get(last).flags
        assert recalled(store) == [decision["content"]]
        last = new.id


def test_an_old_session_does_not_reverse_a_newer_decision(home, cli, store, capture, model):
    newer = cli("add", PNPM["title"], PNPM["content"])["id"]
    model.say(facts({**NPM, "supersedes": newer}))
    report = capture(Session(home).line("user", CHAT, timestamp="2020-01-01T00:00:00Z"))
    assert "is newer" in report.skipped["fact 1"]
    assert recalled(store) == [PNPM["content"]]


def test_a_pinned_memory_stays_and_review_shows_the_conflict(home, cli, store, capture, model):
    pinned = cli("add", PNPM["title"], PNPM["content"], "--pin")["id"]
    invented = {"title": "Logo", "content": "It is teal.", "supersedes": "2"}
    model.say(facts({**NPM, "supersedes": pinned}, invented))
    assert len(capture(Session(home).person(CHAT)).saved) == 2
    assert store.get(pinned).flags == ()
    reasons = {each["title"]: each["reasons"][1:] for each in cli("review")["memories"]}
    assert reasons == {"Package manager": [f"contradicts {pinned}"], "Logo": []}


def test_review_offers_to_make_a_general_preference_global(home, cli, capture, model):
    model.say(facts({"title": "No emoji", "content": "None, ever.", "all_projects": True}, PNPM))
    emoji, _ = capture(Session(home).person(CHAT)).saved
    assert emoji.scope == "local"
    assert re.findall("agentmem promote .*", cli.run("review").out) == [
        f"agentmem promote {emoji.id} --to global"
    ]
