import pytest

from tests.support.wiring import own_state_apart


@pytest.fixture
def home(home):
    return own_state_apart(home)
