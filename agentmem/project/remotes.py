"""Normalise git URLs, so that the ssh and https forms of a repository are equal."""

import posixpath
import re
from typing import NamedTuple


class Remote(NamedTuple):
    """A repository's normalised address."""

    host: str  # empty for a folder on this machine
    path: str

    def __str__(self) -> str:
        return f"{self.host}/{self.path}"

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def owner(self) -> str:
        """The host and account that it belongs to; for a folder, its parent."""
        account = self.path.partition("/")[0] if self.host else self.path.rpartition("/")[0]
        return f"{self.host}/{account}"


def parse_remote(url: str, relative_to: str = "/") -> Remote:
    """Parse a URL, an scp-style address, or a path that starts at `relative_to`."""
    url = url.strip().replace("\\", "/")
    scheme, has_scheme, rest = url.partition("://")
    if has_scheme and scheme.lower() != "file":
        authority, _, path = without_credentials(url).partition("://")[2].partition("/")
        host = authority.rpartition("@")[2].partition(":")[0]
    elif not has_scheme and url.find(":") > 1 and "/" not in url.partition(":")[0]:
        authority, _, path = url.partition(":")  # git@host:owner/repo
        host = authority.rpartition("@")[2]
    else:
        host, path = "", rest if has_scheme else url
        path = posixpath.normpath(path if path[1:2] == ":" else posixpath.join(relative_to, path))
    path = path.strip("/").removesuffix(".git").strip("/")
    return _canonical(Remote(host.lower(), path.lower())) if host else Remote("", path)


def ssh_host(url: str) -> str:
    """Return the host that git would give ssh for `url`, in its own case. "" for other URLs."""
    if "://" in url:
        found = re.match(r"(?:git\+)?ssh(?:\+git)?://(?:[^/]*@)?([^/:]+)", url)
    else:  # one letter is a Windows drive
        found = re.match(r"(?![^:]:)(?:[^/:]*@)?([^/\\:]+):", url)
    return found[1] if found else ""


def with_host(remote: Remote, host: str) -> Remote:
    """Return the address of the same repository under its host's real name."""
    return _canonical(Remote(host.lower(), remote.path))


def without_credentials(url: str) -> str:
    """Remove the user, password and query. An ssh user stays, as part of the address."""
    scheme, has_scheme, rest = url.partition("://")
    if not has_scheme or scheme == "file":
        return url
    authority, slash, path = rest.partition("/")
    user, _, host = authority.rpartition("@")
    login = f"{user.partition(':')[0]}@" if user and "ssh" in scheme else ""
    return f"{scheme}://{login}{host}{slash}{path.partition('?')[0]}"


def _canonical(remote: Remote) -> Remote:
    """Undo the separate host names and path layouts that some services use for ssh."""
    host = re.sub(r"^(ssh|altssh|www)\.(?=.+\.)", "", remote.host)
    if host == "dev.azure.com":
        return Remote(host, remote.path.removeprefix("v3/").replace("/_git/", "/"))
    return Remote(host, remote.path)
