import pytest

from agentmem.adapters.transcripts.file import Transcript
from agentmem.capture.session.run import capture_session
from agentmem.store.store import Store
from tests.support.fake_api import FakeModel


@pytest.fixture
def store(home):
    with Store(home.host, by_agent=True) as store:
        yield store


@pytest.fixture
def model(home):
    with FakeModel(home) as model:
        yield model


@pytest.fixture
def capture(home, store):
    def run(session, **options):
        with Store(home.host, by_agent=True) as fresh:
            report = capture_session(fresh, Transcript(session.path), **options)
        store.close()
        return report

    return run
