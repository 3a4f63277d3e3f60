"""Every way to purge a memory also clears capture's log."""

import pytest

import agentmem
from agentmem.capture import log
from agentmem.capture.log import CaptureResult
from agentmem.store.store import Store


def by_command(cli, store):
    cli("rm", "zanzibar", "--purge")


def by_api(cli, store):
    agentmem.open(store.project.root, host=store.host).purge("zanzibar")


@pytest.mark.parametrize("purge", [by_command, by_api])
def test_only_the_lines_that_name_the_memory_are_removed(home, cli, purge):
    with Store(home.host) as store:
        for title in ("Zanzibar plan", "Other"):
            cli("add", title)
        for memory in store.stored():
            log.record(store, "claude", CaptureResult(saved=[memory]))
        purge(cli, store)
        [line] = log.log_path(store).read_text().splitlines()
    assert line.endswith("-other")
