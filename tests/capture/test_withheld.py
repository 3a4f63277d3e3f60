"""What was said with capture off stays out of every later capture."""

import json
import re
from itertools import count
from pathlib import Path

import pytest

from agentmem.adapters.events import Event
from agentmem.adapters.transcripts.file import Transcript
from agentmem.base.settings import CAPTURE_ENABLED, CAPTURE_EXCLUDE
from agentmem.base.settings_writer import save_settings
from agentmem.base.text import short_hash
from agentmem.capture import trigger, withheld
from agentmem.capture.session.run import capture_session, unsent_part
from agentmem.store.store import Store
from tests.capture.session.helpers import facts
from tests.support.fake_api import FakeModel
from tests.support.home import FIXTURES, snapshot
from tests.support.sessions import CHAT, Session

WHOLE_RUN = ("turn-end", "session-end")


class Claude(Session):
    """A session in Claude Code's history, which fires our hooks."""

    def __init__(self, home, name="one", *, ids=True):
        super().__init__(home, name)
        self.home, self.numbers = home, count() if ids else None
        self.path = home.write(home.path / f".claude/projects/any/{name}.jsonl", "")

    def line(self, kind, content):
        ids = {"uuid": f"{self.name}{next(self.numbers)}"} if self.numbers else {}
        return super().line(kind, content, **ids)

    def fire(self, *event_names, off=False, prompt="", agent="claude"):
        env = {**self.home.env, "AGENTMEM_CAPTURE": "0" if off else ""}
        for event_name in event_names:
            event = Event(event_name, self.name, str(self.folder), transcript=str(self.path))
            trigger.on_event(self.home.host._replace(env=env), agent, event._replace(prompt=prompt))
        return self

    def work(self, word):
        self.person(f"Please see to the matter of {word}").fixes(f"make {word}", f"{word}.py", word)
        return self.fails(f"lint {word}").agent(f"Done with {word}. {CHAT}")

    def run(self, word, *, off=False, then=WHOLE_RUN):
        return self.fire("prompt", off=off).work(word).fire(*then, off=off)

    def fork(self):
        fork = Claude(self.home, "fork", ids=bool(self.numbers))
        fork.path.write_bytes(self.path.read_bytes())
        return fork


@pytest.fixture
def model(home, monkeypatch):
    def capture_now(host, job, *, with_model):
        with Store(host, by_agent=True) as store:
            capture_session(store, Transcript(Path(job.transcript)), automatic=True)

    monkeypatch.setattr(trigger, "_start_worker", capture_now)
    with FakeModel(home) as model:
        model.say(facts())
        yield model


def captured(home, model):
    """The topics that have reached the model, and those in any file of agentmem's."""
    folders = (home.host.store_dir, home.host.state_dir)
    files = [data for folder in folders if folder.exists() for data in snapshot(folder).values()]
    return tuple(set(re.findall("private|public", str(each))) for each in (model.prompts, files))


ONLY_PUBLIC = ({"public"}, {"public"})


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("ending", [WHOLE_RUN, ()], ids=["ended", "killed"])
@pytest.mark.parametrize("forked", [False, True])
def test_a_resumed_or_forked_session_is_captured_without_that_part(
    home, cli, model, ids, ending, forked
):
    session = Claude(home, ids=ids).run("private", off=True, then=ending)
    later = (session.fork() if forked else session).run("public")
    for each in (session, later):
        cli("capture", each.path, "--again")
    cli("capture", "--past", "--yes")
    assert captured(home, model) == ONLY_PUBLIC


def test_a_session_that_is_still_running_cannot_be_read_by_hand(home, cli, model):
    session = Claude(home).run("private", off=True, then=())
    assert cli("capture", session.path)["memories"] == []
    assert cli("capture", "--past", "--yes")["sessions"] == []
    assert captured(home, model) == (set(), set())


def test_a_fork_does_not_need_its_parent_any_more(home, model):
    parent = Claude(home).run("private", off=True)
    fork = parent.fork()
    parent.path.unlink()
    fork.run("public")
    assert captured(home, model) == ONLY_PUBLIC


def test_a_turn_without_a_request_after_a_captured_one_is_withheld(home, model):
    session = Claude(home).run("public").fire("prompt", off=True)
    session.person("<command-name>/fix</command-name>").fixes("make private", "private.py")
    session.agent(f"private {CHAT}").fire(*WHOLE_RUN, off=True)
    session.fire("session-end").run("public again")
    assert captured(home, model) == ONLY_PUBLIC
    assert "public again" in model.prompts[-1]


def test_a_prompt_that_is_written_before_its_hook_runs_is_captured(home, model):
    session = Claude(home).run("private", off=True, then=())
    session.person("public").fire("prompt", prompt="public").agent(CHAT).fire("session-end")
    assert captured(home, model)[0] == {"public"}


def test_a_transcript_too_long_for_one_hook_is_still_withheld(home, model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(withheld, "_HOOK_SECONDS", -1)
        session = Claude(home).run("private", off=True).run("private too", off=True)
    session.fork().run("public")
    assert captured(home, model) == ONLY_PUBLIC


def test_a_session_that_an_earlier_release_marked_is_withheld(home, cli, model):
    session = Claude(home).work("private")
    home.write(home.host.state_dir / "capture/kept/opted-out" / short_hash(session.name), "")
    session.fork().run("public")
    cli("capture", session.path)
    session.run("public again")
    assert captured(home, model) == ONLY_PUBLIC
    assert "public again" in model.prompts[-1]


@pytest.mark.parametrize(("setting", "off"), [(CAPTURE_ENABLED, False), (CAPTURE_EXCLUDE, ["*"])])
def test_what_was_said_while_the_settings_had_it_off_goes_only_on_request(
    home, cli, model, setting, off
):
    save_settings(home.host, {setting: off})
    session = Claude(home).run("private", then=["turn-end"])
    save_settings(home.host, {setting: setting.default})
    session.run("public")
    assert captured(home, model) == ONLY_PUBLIC
    cli("capture", session.path, "--again")
    assert "private" in model.prompts[-1]


def test_another_session_with_the_same_words_is_captured(home, model):
    Claude(home, "script").run("public", off=True)
    Claude(home).run("public")
    assert captured(home, model) == ONLY_PUBLIC


@pytest.mark.parametrize("sample", sorted(FIXTURES.glob("transcripts/*/transcript.json*")))
def test_each_agents_transcript_is_withheld_also_in_a_copy(home, cli, sample):
    home.write("app.py", "x = 2\n")
    text = sample.read_text("utf-8").replace(
        "/home/user/project", json.dumps(str(home.project))[1:-1]
    )
    agent, session = sample.parent.name, Claude(home)
    copy = home.write(home.root / sample.name, text)
    if agent in ("copilot", "qwen"):  # they may write after their last hook
        session.fire(*WHOLE_RUN, off=True, agent=agent).path.write_bytes(copy.read_bytes())
    else:
        session.path.write_bytes(copy.read_bytes())
        session.fire(*WHOLE_RUN, off=True, agent=agent)
    with Store(home.host) as store:
        keys = withheld.load_withheld(home.host, store.project.root, [withheld.OPTED_OUT])
        assert unsent_part(store, Transcript(copy), set(), set()).characters > 0
        assert unsent_part(store, Transcript(copy), set(), keys).characters == 0
    assert cli("capture", copy)["memories"] == []
