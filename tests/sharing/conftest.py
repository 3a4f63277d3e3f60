import os

import pytest

from agentmem.sharing.machine import Machine
from tests.support.setups import SIX, add_agents


@pytest.fixture
def six(home):
    add_agents(home, *SIX)


@pytest.fixture
def no_links(monkeypatch):
    """As on Windows outside Developer Mode."""
    monkeypatch.setattr(Machine, "can_link", False)


@pytest.fixture(params=["copies"] if os.name == "nt" else ["links", "copies"])
def either_way(request):
    if request.param == "copies" and os.name != "nt":  # there it finds out by itself
        request.getfixturevalue("no_links")
