import pytest

from agentmem.adapters.transcripts.events import CommandRun, FileEdit
from agentmem.capture.session.activity import SessionActivity


@pytest.mark.parametrize(
    ("command", "counts"),
    [
        ("cd src && grep -r needle .", False),
        ("git log --oneline | grep 'a && b'", False),
        ("ps aux | grep server", False),
        ('grep -E "a;b" x; echo done', False),
        ("cat app.py && pytest", True),
        ("cd src && make", True),
        ("pytest -k 'a | grep b'", True),
        ("test-runner", True),
    ],
)
def test_a_lookup_command_is_never_a_candidate(command, counts):
    activity = SessionActivity()
    activity.record(CommandRun(command, False, ""))
    activity.record(FileEdit("app.py"))
    assert bool(activity.record(CommandRun(command, True, ""))) == counts
