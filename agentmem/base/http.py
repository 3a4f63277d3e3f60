"""Send JSON requests with retries, a size cap and one deadline, for the model APIs and GitHub.

The vendors' SDKs would add some twenty packages to make three kinds of request.
"""

import json
import math
import time
from collections.abc import Callable, Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from agentmem import __version__
from agentmem.base.errors import AgentmemError
from agentmem.base.host import Host
from agentmem.base.jsondata import parse_json
from agentmem.base.limits import MIB, Limit
from agentmem.base.secrets import redact
from agentmem.base.text import one_line

if TYPE_CHECKING:  # slow to import, and many importers of this module send nothing
    import httpx2

RESPONSE = Limit("HTTP response", 32 * MIB, "32 MiB")
TRIES = 3
_MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 307, 308)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HEADERS = {
    "User-Agent": f"agentmem/{__version__}",
    # A compressed body could grow far past the size cap before it is measured.
    "Accept-Encoding": "identity",
}


class Unreachable(AgentmemError):
    """A request got no complete response."""

    code = "unreachable"


class _ConnectionDropped(Unreachable):
    """The connection broke after it was made, so another try may succeed."""


class Response(NamedTuple):
    """An HTTP response with its parsed JSON body."""

    status: int
    # Names are matched without regard to case.
    headers: Mapping[str, str]
    # None when the body is not JSON.
    body: Any

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300


# Takes a failed response and the number of earlier failures. Returns the seconds to wait before
# the next try, or None to give up.
RetryPolicy = Callable[[Response, int], float | None]


class Client(NamedTuple):
    """Sends requests with a fixed set of headers, which usually hold a key."""

    host: Host
    headers: Mapping[str, str]
    retry_policy: RetryPolicy

    def send(self, url: str, body: object = None, *, timeout: float) -> Response:
        """POST `body`, or GET without one, and return the last response, even a failed one.

        Raise Unreachable if the last try got no response. `timeout` covers all tries.
        """
        deadline = time.monotonic() + timeout
        failures = 0
        while True:
            try:
                response = self._follow_redirects(url, body, deadline)
            except _ConnectionDropped:
                if not _wait_to_retry(backoff(failures), failures, deadline):
                    raise
            else:
                wait = None if response.ok else self.retry_policy(response, failures)
                if not _wait_to_retry(wait, failures, deadline):
                    return response
            failures += 1

    def _follow_redirects(self, url: str, body: object, deadline: float) -> Response:
        """Follow redirects within one origin only.

        The library would follow them to any server, with headers such as `x-api-key` intact.
        """
        for _ in range(_MAX_REDIRECTS):
            response = self._request(url, body, deadline)
            target = urljoin(url, response.headers.get("Location", ""))
            if response.status not in _REDIRECTS or origin(target) != origin(url):
                break
            url = target
        return response

    def _request(self, url: str, body: object, deadline: float) -> Response:
        import httpx2  # noqa: PLC0415

        headers = {**_HEADERS, **self.headers}
        # Not `json=`, which fails on a lone surrogate; a transcript can hold one.
        data = None if body is None else json.dumps(body).encode()
        if data is not None:
            headers["Content-Type"] = "application/json"
        method, wait = "GET" if data is None else "POST", max(deadline - time.monotonic(), 0.001)
        failure = Unreachable
        try:
            with (
                self._open(url) as client,
                client.stream(method, url, content=data, headers=headers, timeout=wait) as reply,
            ):
                parsed = _read_json(reply.iter_raw(), deadline)
                return Response(reply.status_code, reply.headers, parsed)
        except (httpx2.TimeoutException, TimeoutError):
            reason = "it did not answer in time"
        except (httpx2.ReadError, httpx2.WriteError, httpx2.RemoteProtocolError) as error:
            failure, reason = _ConnectionDropped, str(error) or "the connection was dropped"
        except (httpx2.LocalProtocolError, httpx2.InvalidURL, ValueError):
            # Their messages may quote a header, and so the key.
            reason = "the URL or the key holds a character that HTTP does not allow"
        except (httpx2.HTTPError, OSError) as error:
            reason = str(error)
        raise failure(
            f"the request to {origin(url)} failed: {quote(reason)}",
            "Check the URL and the network, then try again.",
        )

    def _open(self, url: str) -> "httpx2.Client":
        """Return a client that takes no credentials or proxy from the process's environment."""
        import ssl  # noqa: PLC0415

        import httpx2  # noqa: PLC0415

        proxy, certificates = self._proxy(url), ssl.create_default_context()
        try:
            return httpx2.Client(proxy=proxy, verify=certificates, trust_env=False)
        except (httpx2.InvalidURL, ValueError, ImportError):  # SOCKS needs another package
            # The proxy's URL is not quoted, because it may hold a password.
            raise Unreachable(
                f"the proxy for {origin(url)} is not an HTTP proxy's URL",
                f"Correct or unset {urlsplit(url).scheme}_proxy, in lower and upper case.",
            ) from None

    def _proxy(self, url: str) -> str | None:
        """Return the proxy for a URL. This machine and the hosts in `no_proxy` get none."""
        from urllib.request import proxy_bypass  # noqa: PLC0415

        env, parts = self.host.env, urlsplit(url)
        proxy = env.get(f"{parts.scheme}_proxy") or env.get(f"{parts.scheme.upper()}_PROXY")
        if not proxy or is_local(url) or proxy_bypass(parts.netloc):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"


def origin(url: str) -> str:
    """Return a URL's scheme, host and port, without any password."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"


def is_local(url: str) -> bool:
    """Return whether a URL names this machine."""
    return urlsplit(url).hostname in _LOOPBACK


def backoff(failures: int) -> float:
    """Return the seconds to wait before a retry, when the server does not say."""
    return 0.5 * 2.0**failures


def retry_after(response: Response) -> float | None:
    """Return the seconds that `Retry-After` asks for, whether it holds a number or a date."""
    value = response.headers.get("Retry-After", "")
    try:
        seconds = float(value)
    except ValueError:
        date = parsedate_tz(value)
        seconds = mktime_tz(date) - time.time() if date else math.nan
    return max(seconds, 0) if math.isfinite(seconds) else None


def quote(said: object) -> str:
    """Return another program's message as one short line without secrets, for errors and logs."""
    return one_line(redact(str(said)[:5000]), 300)


def _wait_to_retry(wait: float | None, failures: int, deadline: float) -> bool:
    """Sleep and return True if another try is wanted, allowed, and fits before the deadline."""
    if wait is None or failures == TRIES - 1 or time.monotonic() + wait >= deadline:
        return False
    time.sleep(wait)
    return True


def _read_json(chunks: Iterator[bytes], deadline: float) -> Any:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        RESPONSE.check(len(data), "the server's answer", "Check the URL.")
        if time.monotonic() > deadline:  # a slow but steady server never trips the read timeout
            raise TimeoutError
    return parse_json(data)
