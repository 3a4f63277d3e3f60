"""Ask ssh which host an alias from its config stands for, without connecting."""

import re
from pathlib import Path

from agentmem.base.host import Host
from agentmem.project.answer_cache import Watch

_SYSTEM_CONFIG = Path("/etc/ssh/ssh_config")
_TIMEOUT_SECONDS = 5


def real_host(host: Host, alias: str, watch: Watch) -> str | None:
    """Return the `HostName` of `alias`, `alias` itself if it has none, or None if ssh fails."""
    own_config = host.home / ".ssh" / "config"
    watch(own_config)
    program = host.which("ssh")
    # The name comes from a repository's config, and must not be taken for an option.
    if program and re.fullmatch(r"\w[\w.-]*", alias, re.ASCII):
        # Each is named, since ssh finds the home folder in the password file and ignores HOME.
        for config in filter(Path.is_file, (own_config, _SYSTEM_CONFIG)):
            name = _ask(host, program, config, alias, watch)
            if name != alias.lower():
                return name
    return alias


def _ask(host: Host, program: str, config: Path, alias: str, watch: Watch) -> str | None:
    import subprocess  # slow to import, and without git every hook loads this module  # noqa: PLC0415

    # -G only prints the settings. Canonical names would need DNS, and `Match exec` would run a
    # command through SHELL, which can connect too.
    command = [program, "-G", "-v", "-F", str(config), "-o", "CanonicalizeHostname=no", "--", alias]
    try:
        done = subprocess.run(
            command,
            env={**host.env, "SHELL": host.which("false") or "/usr/bin/false"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    for file in map(Path, re.findall(r"Reading configuration data (.+)", done.stderr)):
        watch(file)
        if file.parent != config.parent:  # a folder such as config.d, which can gain files
            watch(file.parent)
    found = re.search(r"^hostname (\S+)", done.stdout, re.MULTILINE)
    return found[1].lower() if found else None
