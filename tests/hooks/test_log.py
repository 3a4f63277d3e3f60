"""What the person sees of recall: the notice, `agentmem log`, and the week at a glance."""

import os

import pytest

from agentmem.store import activity
from tests.support.clock import let_days_pass

PROMPT = "zanzibar: how do I run the database migrations for staging?"


@pytest.fixture
def saved(cli):
    return cli("add", "Staging database migrations", "Run migrations with make migrate-staging.")


def ask(cli, **options):
    return cli.hook("prompt", prompt=PROMPT, **options)


def stored_bytes(home):
    return b"".join(p.read_bytes() for p in home.host.state_dir.rglob("*") if p.is_file())


def test_the_person_sees_one_line_for_a_recall_and_none_otherwise(cli, saved):
    cli("add", "Be brief", "--pin")
    assert "systemMessage" not in cli.hook("session-start", source="startup")
    assert ask(cli)["systemMessage"] == "agentmem recalled 1 memory: Staging database migrations"
    assert ask(cli) == {}


def test_a_notice_stays_one_short_line(home, cli):
    home.write("app.py", "")
    for number in range(3):
        text = f'---\ntitle: "Note {number} \\e[31m{"long " * 90}"\nfiles: app.py\n---\nText'
        home.write(f".agentmem/note{number}.md", text)
    reply = cli.hook("post-tool", tool_name="Read", tool_input={"file_path": "app.py"})
    assert reply["systemMessage"].startswith("agentmem recalled 3 memories: Note ")
    assert reply["systemMessage"].isprintable() and len(reply["systemMessage"]) < 200


def test_notices_can_be_turned_off_beside_other_settings(cli, saved):
    cli("config", "recall.limit", "2")
    cli("config", "notices", "false")
    assert list(ask(cli)) == ["hookSpecificOutput"]
    assert len(cli("log")["events"]) == 1


def test_the_log_says_what_was_given_why_and_at_what_cost_but_no_prompt(home, cli, saved):
    assert "No hook has given" in cli.run("log").out
    cli.hook("session-start", source="startup")
    context = cli.context("prompt", prompt=PROMPT)
    cli.hook("prompt", prompt="thanks")

    start, recall = cli("log")["events"]
    assert (start["kind"], start["memories"][0]["in_full"]) == ("session-start", False)
    assert (recall["agent"], recall["session"], recall["kind"]) == ("claude", "one", "prompt")
    assert recall["ids"] == [saved["id"]]
    assert recall["why"].startswith("matches the prompt")
    assert recall["tokens"] == pytest.approx(len(context) / 4, abs=1)
    assert f"{saved['id']}  (matches the prompt" in cli.run("log").out
    assert b"zanzibar" not in stored_bytes(home)
    assert os.name == "nt" or (home.host.state_dir / "activity.db").stat().st_mode & 0o077 == 0


def test_a_guard_hit_is_logged_without_the_command(home, cli, guard):
    assert cli.runs("echo zanzibar > db/schema.sql") == "deny"
    (event,) = cli("log")["events"]
    assert (event["kind"], event["ids"]) == ("guard", [guard["id"]])
    assert "zanzibar" not in str(event)


def test_the_log_is_filtered_by_time_session_agent_and_project(home, cli, saved, monkeypatch):
    with monkeypatch.context() as earlier:
        let_days_pass(earlier, -10)
        ask(cli, session="old")
    ask(cli, session="abc-1")
    ask(cli, session="xyz-2", agent="codex")

    def sessions(*words):
        return [event["session"] for event in cli("log", *words)["events"]]

    assert sessions() == sessions("--since", "2020-01-01") == ["old", "abc-1", "xyz-2"]
    assert sessions("--since", "2d") == ["abc-1", "xyz-2"]
    assert sessions("--session", "abc") == ["abc-1"]
    assert sessions("--agent", "codex") == ["xyz-2"]
    assert cli.at(home.repository("other"))("log") == {"events": []}
    assert "2h or 7d" in cli.error("log", "--since", "lately")["message"]
    assert "claude" in cli.error("log", "--agent", "cluade", exit_code=2)["message"]


def test_the_log_is_bounded_in_size_and_age(home, cli, saved, monkeypatch):
    monkeypatch.setattr(activity, "MAX_EVENTS", 3)
    for number in range(5):
        ask(cli, session=f"session-{number}")
    assert [event["session"][-1] for event in cli("log")["events"]] == ["2", "3", "4"]

    let_days_pass(monkeypatch, activity.KEPT_DAYS + 1)
    assert cli("log")["events"] == []
    ask(cli, session="later")
    assert b"session-4" not in stored_bytes(home)


def test_a_damaged_log_costs_no_recall(home, cli, saved):
    home.write(home.host.state_dir / "activity.db", b"not a database" * 100)
    assert "make migrate-staging" in cli.context("prompt", prompt=PROMPT)
    assert len(cli("log")["events"]) == 1


def test_purge_erases_a_memory_from_the_log_and_the_sessions(home, cli, saved):
    home.write("db.py", "")
    cli("edit", saved["id"], "--files", "db.py")
    kept = cli("add", "Be brief", "--pin")
    cli.hook("session-start", source="startup")
    ask(cli)

    cli("rm", "--purge", saved["id"])

    assert [event["ids"] for event in cli("log")["events"]] == [[kept["id"]]]
    assert saved["id"].encode() not in stored_bytes(home)


def test_the_week_is_in_stats_and_in_the_report_but_not_on_a_shared_page(cli, saved, monkeypatch):
    with monkeypatch.context() as earlier:
        let_days_pass(earlier, -8)
        ask(cli, session="old")
    ask(cli, session="private-session")

    tokens = cli("log")["events"][-1]["tokens"]
    assert cli("stats")["week"] == {
        "sessions": 1,
        "memories": 1,
        "tokens": tokens,
        "by_kind": {"prompt": 1},
        "by_agent": {"claude": 1},
    }
    line = "In the last 7 days: 1 session (claude), 1 recall"
    assert line in cli.run("stats").out and line in cli("report", "-")["html"]
    shared = cli("report", "-", "--scope", "team")["html"]
    assert not any(text in shared for text in (line, "private-session", saved["id"]))
