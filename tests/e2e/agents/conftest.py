import pytest

from agentmem.doctor.live.scripted_model import ScriptedModel
from tests.support.agents import AGENTS


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def real(home, model, download_env):
    """`real("claude")` puts that agent in the test's home, not yet wired."""
    return lambda name: AGENTS[name](home, model, download_env)


@pytest.fixture(params=AGENTS)
def agent(request, real):
    return real(request.param)
