"""JSON over HTTP within one time limit, for the model APIs and GitHub.

The vendors' SDKs would add some twenty packages to make three kinds of request.
"""

import json
import math
import time
from collections.abc import Callable, Mapping
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException, HTTPResponse
from typing import Any, NamedTuple
from urllib import request
from urllib.parse import urljoin, urlsplit

from agentmem import __version__
from agentmem.base.errors import AgentmemError
from agentmem.base.host import Host
from agentmem.base.limits import MIB, Limit
from agentmem.base.secrets import redact
from agentmem.base.text import one_line

RESPONSE = Limit("HTTP response", 32 * MIB, "32 MiB")
TRIES = 3
_REDIRECTS = (301, 302, 307, 308)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Unreachable(AgentmemError):
    code = "unreachable"


class Response(NamedTuple):
    status: int
    headers: Message
    # None when the body is not JSON.
    body: Any

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300


# Given a failure and how many came before it: the seconds to wait, or None to give up.
RetryPolicy = Callable[[Response, int], float | None]


class Client(NamedTuple):
    host: Host
    headers: Mapping[str, str]
    patience: RetryPolicy

    def send(self, url: str, body: object = None, *, timeout: float) -> Response:
        """POST `body`, or GET without one. A failure that outlasts the retries is returned."""
        deadline = time.monotonic() + timeout
        for failures in range(TRIES):
            response = self._follow(url, body, deadline)
            wait = None if response.ok else self.patience(response, failures)
            if wait is None or failures == TRIES - 1 or time.monotonic() + wait >= deadline:
                break
            time.sleep(wait)
        return response

    def _follow(self, url: str, body: object, deadline: float) -> Response:
        for _ in range(5):
            response = self._once(url, body, deadline)
            target = urljoin(url, response.headers.get("Location", ""))
            # The headers hold a key, which must not follow a redirect to another server.
            if response.status not in _REDIRECTS or origin(target) != origin(url):
                break
            url = target
        return response

    def _once(self, url: str, body: object, deadline: float) -> Response:
        headers = {"User-Agent": f"agentmem/{__version__}", **self.headers}
        data = None if body is None else json.dumps(body).encode()
        if data is not None:
            headers["Content-Type"] = "application/json"
        # A bare director follows no redirect, raises for no status and opens no file: URL.
        opener = request.OpenerDirector()
        for handler in (self._proxies(url), request.HTTPHandler(), request.HTTPSHandler()):
            opener.add_handler(handler)
        opener.add_handler(request.UnknownHandler())
        try:
            wait = max(deadline - time.monotonic(), 0.001)
            with opener.open(request.Request(url, data, headers), timeout=wait) as answer:
                return Response(answer.status, answer.headers, _read_json(answer, deadline))
        except (OSError, HTTPException) as error:
            reason = getattr(error, "reason", error)
            why = "it did not answer in time" if isinstance(reason, TimeoutError) else str(reason)
        except ValueError:  # its message may quote a header, and so the key
            why = "the URL or the key holds a character that HTTP does not allow"
        raise Unreachable(
            f"the request to {origin(url)} failed: {quote(why)}",
            "Check the URL and the network, then try again.",
        )

    def _proxies(self, url: str) -> request.ProxyHandler:
        env, scheme = self.host.env, urlsplit(url).scheme
        proxy = env.get(f"{scheme}_proxy") or env.get(f"{scheme.upper()}_PROXY")
        return request.ProxyHandler({scheme: proxy} if proxy and not is_local(url) else {})


def origin(url: str) -> str:
    """The scheme, host and port, without any password."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"


def is_local(url: str) -> bool:
    return urlsplit(url).hostname in _LOOPBACK


def retry_after(response: Response) -> float | None:
    """The wait that the server asks for, as seconds or as a date."""
    value = response.headers.get("Retry-After", "")
    try:
        seconds = float(value)
    except ValueError:
        date = parsedate_tz(value)
        seconds = mktime_tz(date) - time.time() if date else math.nan
    return max(seconds, 0) if math.isfinite(seconds) else None


def quote(said: object) -> str:
    """What another program said, made fit for a message and a log."""
    return one_line(redact(str(said)[:5000]), 300)


def _read_json(answer: HTTPResponse, deadline: float) -> Any:
    data = bytearray()
    while chunk := answer.read1(MIB):  # a server that drips never trips the socket's time-out
        data += chunk
        RESPONSE.check(len(data), "the server's answer", "Check the URL.")
        if time.monotonic() > deadline:
            raise TimeoutError
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None
