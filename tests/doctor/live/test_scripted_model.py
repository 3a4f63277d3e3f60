import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from agentmem.adapters.driver import Turn
from agentmem.doctor.live.scripted_model import ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


def post(model, target, body, tunnel=None):
    with closing(HTTPConnection(model.address, timeout=30)) as connection:
        if tunnel:
            connection.set_tunnel(tunnel)
        connection.request("POST", target, json.dumps(body), {"Authorization": "a-real-key"})
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_it_answers_directly_and_as_its_own_proxy_and_keeps_no_credential(model):
    route = "/v1/messages?key=a-real-key"
    assert post(model, route, {})[0] == 200
    assert post(model, model.url + route, {})[0] == 200
    assert post(model, route, {}, tunnel=model.address)[0] == 200
    assert len(model.requests) == 3 and "a-real-key" not in repr(vars(model))


def test_as_a_proxy_it_forwards_nothing(model):
    with ScriptedModel() as other:
        assert post(model, f"{other.url}/v1/messages", {})[0] == 403
        with pytest.raises(OSError, match="403"):
            post(model, "/v1/messages", {}, tunnel=other.address)
    assert model.requests == other.requests == [] and model.refused == [other.address] * 2


@pytest.mark.parametrize(
    ("offer", "called"),
    [
        ({"tools": [{"name": "second"}]}, "second"),
        ({"tools": [{"function": {"name": "second"}}, {"name": "first"}]}, "first"),
        ({"tools": [{"functionDeclarations": [{"name": "second"}]}]}, "second"),
        ({"input": [{"tools": [{"name": "group", "tools": [{"name": "second"}]}]}]}, "second"),
        ({"tools": [{"name": "neither"}]}, "first"),
        ({"tools": [{"functionDeclarations": []}]}, ""),
    ],
)
def test_it_calls_the_form_of_a_tool_that_is_offered(model, offer, called):
    model.play(Turn(tool="first", otherwise=Turn(tool="second")))
    assert model.answer("/", offer).tool == called
