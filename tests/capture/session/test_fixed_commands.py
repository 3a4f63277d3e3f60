import pytest

from agentmem.store import usage
from agentmem.store.write import delete, save
from tests.capture.session.helpers import of_type
from tests.support.sessions import Session


def test_only_a_failure_that_an_edit_in_the_project_fixed_is_a_candidate(home, store, capture):
    session = Session(home).fails("flaky").passes("flaky")
    session.edits("early.py").fails("never-fixed").fixes("grep -r needle .")
    session.fixes("outside", "../elsewhere.py").passes("never-failed")
    session.fails("make  test 2>&1", "\x1b[31mError\x1b[0m: first\n" + "noise\n" * 50)
    session.edits("src/a.py").fails("make test", "second").edits("b.py").passes("make test")
    capture(session)
    (gotcha,) = of_type(store, "gotcha")
    assert gotcha.files == ("src/a.py", "b.py")
    assert gotcha.content.startswith("`make test` failed with:\n\n    Error: first\n\nIt passed")


def test_a_fix_is_found_across_two_captures_and_only_once(home, store, capture):
    session = Session(home).fails("pytest").edits("app.py")
    capture(session)
    assert of_type(store, "gotcha") == []
    capture(session.passes("pytest"))
    assert len(of_type(store, "gotcha")) == 1
    assert capture(session).saved == []


def test_a_command_has_one_candidate_which_stays_as_kept_or_deleted(home, store, capture):
    capture(Session(home, "a").fixes(name="a.py"))
    capture(Session(home, "b").fixes(name="b.py"))
    (gotcha,) = of_type(store, "gotcha")
    assert gotcha.files == ("b.py",)

    save.update(store, gotcha.id, {"tags": [], "expires": None})
    capture(Session(home, "c").fixes(name="c.py"))
    assert [kept.files for kept in of_type(store, "gotcha")] == [("b.py",)]

    delete.remove(store, [gotcha.id])
    assert "deleted" in capture(Session(home, "d").fixes()).skipped["candidate 1"]
    assert of_type(store, "gotcha") == []


@pytest.mark.parametrize("field", ["title", "content"])
def test_a_candidate_that_was_edited_is_kept_as_written(home, store, capture, field):
    gotcha, _ = capture(Session(home, "a").fixes()).saved
    save.update(store, gotcha.id, {field: "The real cause is a stale lock"})
    capture(Session(home, "b").fixes(name="b.py"))
    (kept,) = of_type(store, "gotcha")
    assert (getattr(kept, field), kept.expires) == ("The real cause is a stale lock", None)


def test_a_recalled_candidate_no_longer_expires(home, store, capture):
    recalled, ignored, _ = capture(Session(home).fixes("pytest").fixes("make")).saved
    usage.record(store, [recalled], "recalled")
    capture(Session(home, "later").person("hello"))
    assert store.get(recalled.id).expires is None
    assert store.get(ignored.id).expires is not None


def test_a_candidate_comes_only_when_its_error_recurs(home, cli, capture):
    error = "ModuleNotFoundError: No module named 'billing_client'"
    capture(Session(home).fixes(output=error))
    home.commit()
    cli("add", "app.py is imported twice", "--type", "gotcha", "--files", "app.py")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(home.project / "app.py")}}
    on_read = cli.context("post-tool", **read)
    assert "imported twice" in on_read and "failed until" not in on_read
    assert error not in cli.context("prompt", prompt="pytest failed until app.py changed")
    assert error in cli.context("prompt", session="two", prompt=f"I get this:\n{error}")
    failed = {"tool_name": "Bash", "tool_input": {"command": "pytest"}}
    assert error in cli.context("tool-failure", **failed, error=f"Exit code 1\n{error}")
