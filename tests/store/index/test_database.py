"""The index follows the files."""

import os
import time
from pathlib import Path


def test_a_hand_edit_shows_at_once_even_with_the_same_size_and_mtime(cli):
    path = Path(cli("add", "Port", "alpha")["path"])
    for old, new in (("alpha", "gamma"), ("gamma", "delta")):
        before = path.stat()
        path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
        if os.name != "nt":  # which has no ctime to tell by
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert (cli.titles("search", new), cli.titles("search", old)) == (["Port"], [])
        time.sleep(0.05)  # the second edit meets a settled cache
        cli("list")


def test_an_unreadable_file_is_named_and_hides_nothing(home, cli):
    cli("add", "Good")
    bad = home.write(".agentmem/bad.md", "Intro\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> x\n")
    done = cli.run("list")
    assert "Good" in done.out
    assert "bad.md: line 2: merge-conflict markers" in done.err
    assert "line 2" in cli.error("pin", "bad")["message"]
    assert "theirs" not in cli.context("session-start", source="startup")

    cli("rm", "bad")
    cli("restore", "bad")
    assert "theirs" in bad.read_text()
