import pytest

from tests.support.code import Code


@pytest.fixture
def code(home):
    return Code(home)
