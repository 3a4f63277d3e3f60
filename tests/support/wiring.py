"""Install and clean in this process, for tests that need many of them."""

import os
from pathlib import Path

from agentmem.adapters import registry
from agentmem.installer.apply import apply
from agentmem.installer.install import clean_jobs, install_jobs
from agentmem.installer.receipt import InstallOptions
from agentmem.installer.targets import target_at
from agentmem.installer.wiring import Survey
from tests.support.home import AGENTMEM, snapshot


def install_of(host, *agents, scope="user", executable=AGENTMEM, portable=False, **options):
    target = target_at(host, scope)._replace(executable=str(executable))
    options = InstallOptions(**options)
    return install_jobs(target, registry.named(agents), options, portable=portable)


def entries_of(agent, target, **options):
    """The entries that install must write."""
    return Survey(target).wiring(registry.get(agent), InstallOptions(**options)).wanted()


def possible_entries(agent, target):
    """Every entry that any install may have written."""
    wiring = Survey(target).wiring(registry.get(agent), InstallOptions(allow_tools=True))
    return [step.entry for step in wiring.steps]


def clean_of(host, *agents, scope="user"):
    return clean_jobs(target_at(host, scope), registry.named(agents or registry.NAMES))


def install(host, *agents, **options):
    """The changes made. Any failure fails the test."""
    return _changes(apply(host, install_of(host, *agents, **options)))


def clean(host, *agents, **options):
    return _changes(apply(host, clean_of(host, *agents, **options)))


def _changes(outcomes):
    assert [str(outcome.error) for outcome in outcomes if outcome.error] == []
    return [change for outcome in outcomes for change in outcome.changes]


def own_state_apart(home):
    """Keep our own folders out of the home folder, so that the whole of it can be compared."""
    for kind in ("STATE", "CACHE"):
        home.env[f"XDG_{kind}_HOME"] = str(home.root / kind.lower())
    return home


def exact_state(folder):
    """`snapshot`, with each path's mode, link count and link target."""

    def facts(path):
        info = path.lstat()
        links = info.st_nlink if path.is_file() else 0
        return info.st_mode, links, os.readlink(path) if path.is_symlink() else None

    return {name: (data, *facts(Path(folder, name))) for name, data in snapshot(folder).items()}
