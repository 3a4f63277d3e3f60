import gzip

import pytest

from agentmem.base import http
from agentmem.base.errors import TooLarge
from agentmem.base.http import Client, Unreachable
from agentmem.base.limits import Limit
from tests.support.fake_api import Server

OK = (200, {}, {"n": 1})


class Scripted(Server):
    """Gives its answers in order, and then the last one again."""

    def __init__(self, *answers):
        super().__init__()
        self._answers = answers

    def answer(self, request):
        return self._answers[min(len(self.requests), len(self._answers)) - 1]


def drop(socket):
    pass


def drop_mid_body(socket):
    socket.write(b'HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{"n"')


@pytest.fixture
def send(home, monkeypatch):
    monkeypatch.setattr(http, "backoff", lambda failures: 0)
    return lambda url, body=None: Client(
        home.host, {"x-api-key": "made-up"}, lambda response, failures: None
    ).send(url, body, timeout=20)


@pytest.mark.parametrize("fault", [drop, drop_mid_body])
def test_a_dropped_connection_is_retried(send, fault):
    with Scripted(fault, OK) as server:
        assert send(server.url, {"text": "\ud800"}).body == {"n": 1}
    assert [request.body for request in server.requests] == [{"text": "\ud800"}] * 2


def test_retries_of_dropped_connections_end(send):
    with Scripted(drop) as server, pytest.raises(Unreachable, match=server.url):
        send(server.url)
    assert len(server.requests) == http.TRIES


def test_a_redirect_on_the_same_server_keeps_the_body_and_the_key(send):
    with Scripted((301, {"Location": "/moved"}, {}), OK) as server:
        assert send(server.url, {"a": 1}).ok
    last = server.requests[-1]
    assert (last.path, last.body, last.headers["x-api-key"]) == ("/moved", {"a": 1}, "made-up")


def test_a_body_over_the_cap_is_refused(send, monkeypatch):
    monkeypatch.setattr(http, "RESPONSE", Limit("HTTP response", 100, "100 bytes"))
    with Scripted((200, {}, b" " * 101)) as server, pytest.raises(TooLarge):
        send(server.url)


def test_a_compressed_body_is_neither_asked_for_nor_expanded(send):
    with Scripted((200, {"Content-Encoding": "gzip"}, gzip.compress(b"{}"))) as server:
        assert send(server.url).body is None
    assert server.requests[0].headers["accept-encoding"] == "identity"


def test_this_machine_is_reached_without_the_proxy(send, home):
    with Scripted(OK) as proxy, Scripted(OK) as server:
        home.env["http_proxy"] = proxy.url
        assert send(server.url).ok
    assert (len(proxy.requests), len(server.requests)) == (0, 1)


@pytest.mark.parametrize(("no_proxy", "proxied"), [("other.invalid", 1), ("127.0.0.1", 0)])
@pytest.mark.parametrize("scheme", ["http://", ""])
def test_another_machine_is_reached_through_the_proxy_unless_exempt(
    send, home, monkeypatch, scheme, no_proxy, proxied
):
    monkeypatch.setattr(http, "is_local", lambda url: False)
    monkeypatch.setenv("no_proxy", no_proxy)
    with Scripted(OK) as proxy, Scripted(OK) as server:
        home.env["http_proxy"] = scheme + proxy.url.removeprefix("http://")
        assert send(server.url).ok
    assert (len(proxy.requests), len(server.requests)) == (proxied, 1 - proxied)


def test_an_unusable_proxy_is_reported_without_its_password(send, home, monkeypatch):
    monkeypatch.setattr(http, "is_local", lambda url: False)
    monkeypatch.setenv("no_proxy", "other.invalid")
    with Scripted(OK) as server:
        home.env["http_proxy"] = server.url.replace("http://", "ftp://me:hunter2@")
        with pytest.raises(Unreachable, match="proxy") as raised:
            send(server.url)
    assert "hunter2" not in str(raised.value)
    assert server.requests == []
