"""`kill -9` at every step of each write to the store. The installer's tests do the same for it."""

import os
import shutil
from itertools import count

import pytest

from tests.support.crashes import Trial

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")


@pytest.mark.parametrize("operation", ["add", "update", "promote", "batch", "import"])
def test_a_killed_write_is_whole_or_absent(home, operation):
    trial = Trial(home, operation)
    for step in count(2):  # the first step only opens the lock
        if not trial.kill_at(step):
            break
        trial.check()
    assert step > 3


def test_an_acknowledged_write_needs_no_cache(home, cli):
    cli("add", "Use pnpm")
    shutil.rmtree(home.host.cache_dir)
    assert cli.titles("search", "pnpm") == ["Use pnpm"]
