"""The address of the sync remote: where it is kept, how it is shown, and which are refused."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from agentmem.base.errors import Invalid, Refused
from agentmem.base.files import write_atomically
from agentmem.base.host import Host
from agentmem.base.text import one_line
from agentmem.project.aliases import ids_of_remotes
from agentmem.project.git.run import read_repository
from agentmem.project.identity import Project
from agentmem.project.remotes import Remote, parse_remote, ssh_host, with_host
from agentmem.project.ssh_hosts import real_host
from agentmem.store.org import validated_url

USE_YOUR_OWN = "Create an empty private repository for your memories, and give its URL."


def sync_dir(host: Host) -> Path:
    return host.store_dir / "_sync"


def saved_url(host: Host) -> str | None:
    try:
        return (sync_dir(host) / "url").read_text("utf-8").strip() or None
    except FileNotFoundError:
        return None


def save_url(host: Host, url: str) -> None:
    write_atomically(sync_dir(host) / "url", f"{url}\n".encode(), mode=0o600)


def choose_url(host: Host, typed: str | None) -> str:
    """Return the URL that was typed, or else the saved one."""
    url = saved_url(host) if typed is None else typed
    if url is None:
        raise Invalid(
            "sync needs a git URL the first time",
            "Create an empty private repository, then run: agentmem sync GIT_URL",
            code="no_remote",
        )
    if url in (".", "..", ".git"):  # these have a name only once they are resolved
        url = str(host.resolve(url))
    try:
        return validated_url(host, url)
    except Invalid as error:
        raise Invalid(f"{shown(url)!r} is not a git URL", error.hint) from None


def shown(url: str) -> str:
    """Return a URL without its credentials, even those that lack their percent-encoding."""
    return one_line(re.sub(r"(?s)(?<=://).*@|^[^/@]*:(?!//).*@|\?.*", "", url), 200)


def mask_credentials(message: str, url: str) -> str:
    """Clean a message of git's, which may also quote a URL that the person's config rewrote."""
    uncut = re.sub(r"\S*…$", "…", message)  # a cut may have taken the @ off a password
    return re.sub(r"(?<=://)\S*@|\?[^\s']+", "", uncut.replace(url, shown(url)))


def refuse_project_remote(host: Host, project: Project, url: str, git_dir: Path) -> None:
    """Refuse the project's repository and its remotes, and a new URL that is another project's.

    `git_dir` is the repository that would push to `url`.
    """
    named = ("-c", f"remote.sync.url={url}")
    targets = {*_spellings(host, url), *_remotes_of(host, git_dir, host.cwd, *named)}
    own = set(project.remotes)
    if checkout := project.checkout:
        own.update(_remotes_of(host, checkout.git_dir, checkout.main_root))
        for folder in (checkout.root, checkout.common_dir):
            own.update(_spellings(host, str(folder)))
    if targets & own:
        whose = "this project's own repository"
    elif url != saved_url(host) and any(ids_of_remotes(host, [each]) for each in targets):
        whose = "the repository of one of your projects"
    else:
        return
    raise Refused(
        f"{shown(url)} is {whose}, where others could read your private memories",
        f"Nothing was sent. {USE_YOUR_OWN}",
        code="project_remote",
    )


def _remotes_of(host: Host, git_dir: Path, root: Path, *options: str) -> Iterator[Remote]:
    """Yield where a repository fetches from and pushes to, after the `insteadOf` rules."""
    listing = read_repository(host, git_dir, *options, "remote", "-v", own_config=True)
    for url in set(re.findall(r"^.+?\t(.+) \((?:fetch|push)\)", listing, re.MULTILINE)):
        yield from _spellings(host._replace(cwd=root), url)


def _spellings(host: Host, url: str) -> Iterator[Remote]:
    """Yield the address as it is written, and with ssh aliases and symlinks resolved."""
    plain = unquote(url).replace("file://localhost/", "file:///") if "://" in url else url
    remote = parse_remote(plain, host.cwd.as_posix())
    yield remote
    if alias := ssh_host(url):
        yield with_host(remote, real_host(host, alias, lambda _: None) or alias)
    if not remote.host:
        path = host.resolve(plain.removeprefix("file://"))
        for folder in filter(os.path.exists, (str(path), f"{path}.git")):  # git tries both
            yield parse_remote(os.path.realpath(folder))
