"""The few parts of GitHub's REST API that `capture-pr` uses."""

import re
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from agentmem.base.errors import AgentmemError, Invalid
from agentmem.base.host import Host
from agentmem.base.http import Client, Response, origin, quote, retry_after
from agentmem.base.jsondata import JsonObject, dicts_at, text

# Long enough to sit out a secondary rate limit twice.
_TIMEOUT = 240
_MOST_PAGES = 300
_ADVICE = {
    401: "Check the token in GITHUB_TOKEN.",
    403: "The token needs `contents: write` and `pull-requests: write`, and in a workflow the "
    "repository must allow GitHub Actions to create pull requests (Settings, Actions, General).",
    404: "Check the repository and the number, and that the token can read them.",
}


class GitHubError(AgentmemError):
    code = "github"


class GitHub:
    def __init__(self, host: Host, repository: str) -> None:
        if not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", repository, re.ASCII):
            raise Invalid(
                "the repository on GitHub is not known", "Set GITHUB_REPOSITORY to OWNER/NAME."
            )
        self.token = (host.env.get("GITHUB_TOKEN") or host.env.get("GH_TOKEN") or "").strip()
        if not self.token:
            raise GitHubError("GITHUB_TOKEN is not set", "Export a token for this repository.")
        self.repository = repository
        api = host.env.get("GITHUB_API_URL") or "https://api.github.com"
        self._url = f"{api.rstrip('/')}/repos/{repository}"
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {self.token}",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        self._client = Client(host, headers, _patience)

    def get(self, path: str) -> Any:
        return self._send(f"{self._url}/{path}").body

    def every(self, path: str, **query: str) -> Iterator[JsonObject]:
        """The items of a list, through every page."""
        url = f"{self._url}/{path}?{urlencode({**query, 'per_page': 100})}"
        for _ in range(_MOST_PAGES):
            response = self._send(url)
            yield from dicts_at(response.body)
            following = re.search(r'<([^<>]+)>;\s*rel="next"', response.headers.get("Link", ""))
            if following is None:
                return
            if origin(url := following[1]) != origin(self._url):  # the token would go with it
                break
        raise GitHubError(f"the pages of {path} never end, or lead to another server")

    def pull_request_from(self, branch: str) -> str:
        """The address of the pull request from a branch, even a closed one, or nothing."""
        head = f"{self.repository.partition('/')[0]}:{branch}"
        found = self.every("pulls", head=head, state="all")
        return next((text(pull, "html_url") for pull in found), "")

    def open_pull_request(self, branch: str, base: str, title: str, body: str) -> str:
        try:
            fields = {"head": branch, "base": base, "title": title, "body": body}
            return text(self._send(f"{self._url}/pulls", fields).body, "html_url")
        except GitHubError:
            # A parallel run may have opened it, or a first try whose answer was lost.
            if opened := self.pull_request_from(branch):
                return opened
            raise

    def _send(self, url: str, body: object = None) -> Response:
        response = self._client.send(url, body, timeout=_TIMEOUT)
        if response.ok:
            return response
        details = [text(error, "message") for error in dicts_at(response.body, "errors")]
        said = quote(" ".join([text(response.body, "message"), *details]))
        advice = None if _is_rate_limit(response) else _ADVICE.get(response.status)
        raise GitHubError(
            f"GitHub answered {response.status}: {said}", advice or "Try again later."
        )


def _is_rate_limit(response: Response) -> bool:
    marked = "Retry-After" in response.headers or _is_exhausted(response)
    named = "rate limit" in text(response.body, "message").lower()
    return response.status == 429 or (response.status == 403 and (marked or named))


def _is_exhausted(response: Response) -> bool:
    return response.headers.get("x-ratelimit-remaining") == "0"


def _patience(response: Response, failures: int) -> float | None:
    """The waits that GitHub's "Best practices for using the REST API" asks for."""
    wait = retry_after(response)
    if response.status >= 500:
        return 2.0**failures if wait is None else wait
    if not _is_rate_limit(response):
        return None
    reset = response.headers.get("x-ratelimit-reset", "")
    if wait is None and _is_exhausted(response) and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    return 60 * 2.0**failures if wait is None else wait
