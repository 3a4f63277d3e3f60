"""A setting that cannot be read never turns on anything that sends, syncs or deletes."""

import os

import pytest

from agentmem.base.settings import load_settings, settings_path
from agentmem.capture import trigger
from tests.support.sessions import CHAT, Session, calls_of, fake_program

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses symlinks, and a script as a CLI")

IN_DOUBT = {
    "a typo on another line": b"[capture]\nenabled = false\n[recall]\nlimit = = 2\n",
    "a quoted switch": b'[capture]\nenabled = "false"\n',
    "an unknown back end": b'[model]\nbackend = "off"\n',
    "a misspelt key": b"[capture]\nenable = false\n",
    "a misspelt table": b"[captur]\nenabled = false\n",
    "merge markers": b"<<<<<<< HEAD\ncapture.enabled = false\n=======\n>>>>>>> x\n",
    "a value in another encoding": 'search.projects = ["лавка"]'.encode("cp1251"),
}
SOUND = {
    "utf-16": "recall.limit = 2\r\n".encode("utf-16"),
    "a comment in another encoding": "# лимит\nrecall.limit = 2\n".encode("cp1251"),
}


def reaches_the_model(home, cli, monkeypatch):
    """Whether a hook would start capture, and whether capture by hand calls the model."""
    started = []
    monkeypatch.setattr(trigger, "_start_worker", lambda *job, **_: started.append(job))
    fake_program(home, "claude", """print(json.dumps({"result": '{"memories": []}'}))""")
    session = Session(home).person(CHAT).agent(CHAT)
    cli.hook("session-end", transcript_path=str(session.path))
    cli.run("capture", session.path)
    return bool(started), bool(calls_of(home, "claude"))


@pytest.mark.parametrize("form", [*IN_DOUBT, *SOUND])
def test_only_settings_beyond_doubt_send_a_conversation(home, cli, monkeypatch, form):
    home.write(settings_path(cli.host), {**IN_DOUBT, **SOUND}[form])
    assert reaches_the_model(home, cli, monkeypatch) == (form in SOUND, form in SOUND)
    told = [cli.hook("session-start").get("systemMessage", ""), cli.run("list").err]
    assert ["nothing is captured, sent" in each for each in told] == [form in IN_DOUBT] * 2


@pytest.mark.parametrize("linked", ["file", "folder"])
def test_a_link_into_missing_dotfiles_is_doubt(home, cli, monkeypatch, linked):
    link = settings_path(cli.host) if linked == "file" else cli.host.config_dir
    link.parent.mkdir(parents=True)
    link.symlink_to(home.path / "dotfiles/agentmem")
    assert reaches_the_model(home, cli, monkeypatch) == (False, False)
    assert "leads nowhere" in cli.error("config", "recall.limit", "2")["message"]


def test_no_command_overrides_the_doubt(home, cli):
    source = home.repository("memory")
    home.commit(cwd=source)
    cli("org", "add", source)
    home.write(settings_path(cli.host), IN_DOUBT["an unknown back end"])
    assert cli.error("org", "add", source)["code"] == "settings_in_doubt"
    assert "in doubt" in cli("org", "pull", exit_code=1)["orgs"][0]["error"]


def test_choosing_a_model_corrects_an_unknown_back_end(home, cli):
    home.write(settings_path(cli.host), IN_DOUBT["an unknown back end"])
    cli("model", "agent")
    assert load_settings(cli.host).warnings == ()


def test_settings_in_another_encoding_are_named_and_keep_their_bytes(home, cli):
    before = SOUND["a comment in another encoding"]
    path = home.write(settings_path(cli.host), before)
    done = cli.run("config", "recall.limit", "5")
    assert "config.toml: it is not Unicode, so Windows-1252 is assumed" in done.err
    assert path.read_bytes() == before.replace(b"2", b"5")
