"""Ask git for a repository's settings and remotes."""

import os
import re
from pathlib import Path

from agentmem.base.host import Host
from agentmem.project.answer_cache import Watch
from agentmem.project.git import GitError
from agentmem.project.git.run import read_repository


def git_settings(host: Host, git_dir: Path, watch: Watch) -> list[tuple[str, str]]:
    """List the settings that apply to a repository, and watch the files that they come from."""
    try:
        listing = read_repository(
            host, git_dir, "config", "--list", "--show-origin", "-z", own_config=True
        )
    except GitError:
        listing = ""
    # The person's config is broken, or this git is too old to open the repository.
    if "\0core.repositoryformatversion\n" not in listing:
        only_its_own = (f"--file={git_dir / 'config'}", "--list", "--show-origin", "-z")
        listing = read_repository(host, None, "config", *only_its_own)
    fields = listing.split("\0")
    settings = []
    for origin, item in zip(fields[::2], fields[1::2], strict=False):
        key, _, value = item.partition("\n")
        settings.append((key, value))
        if origin.startswith("file:"):
            file = Path(origin.removeprefix("file:"))
            watch(file)
            if re.fullmatch(r"include(if\..+)?\.path", key):  # it may be empty or missing so far
                is_absolute = value.startswith("~") or os.path.isabs(value)
                watch(host.resolve(value) if is_absolute else file.parent / value)
    return settings


def remote_urls(host: Host, git_dir: Path, watch: Watch) -> tuple[dict[str, str], dict[str, str]]:
    """Return each remote's first URL as it is written, and after the `insteadOf` rules."""
    settings = git_settings(host, git_dir, watch)
    written: dict[str, str] = {}
    for key, url in settings:
        if url and (remote := re.fullmatch(r"remote\.(.+)\.url", key)):
            written.setdefault(remote[1], url)
    rewritten = dict(written)
    if written and any(key.endswith(".insteadof") for key, _ in settings):
        listing = read_repository(host, git_dir, "remote", "-v", own_config=True)
        rewritten.update(
            (name, url)
            for name, url in re.findall(r"^(.+?)\t(.+) \(fetch\)", listing, re.MULTILINE)
            if name in written
        )
    return written, rewritten


def written_origin(host: Host, config: Path) -> str:
    """Return the URL of `origin` as one config file has it, or "" for none."""
    args = ("config", f"--file={config}", "--no-includes", "--list", "-z")
    for item in read_repository(host, None, *args).split("\0"):
        key, _, url = item.partition("\n")
        if key.lower() == "remote.origin.url":
            return url
    return ""


def current_branch(host: Host, git_dir: Path) -> str:
    return read_repository(host, git_dir, "branch", "--show-current")
