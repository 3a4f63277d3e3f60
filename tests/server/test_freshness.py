"""A running server sees a change at once, also in a store large enough to be watched."""

import os
import time

from agentmem.store.index.watcher import FEWEST_FILES
from tests.support import ranking
from tests.support.mcp_client import connect


def fill(home, scope):
    notes = (
        {"id": f"n{number}", "title": f"Note {number}", "content": "Nothing special."}
        for number in range(FEWEST_FILES + 5)
    )
    return ranking.fill(home, notes, scope)


def found(server, word):
    """The first answer counts. The later ones leave the server trusting its watch."""
    first = server.data("memory_search", query=word)["memories"]
    time.sleep(0.05)  # a file as new as the last scan would be read again in any case
    for _ in range(3):
        assert server.data("memory_search", query=word)["memories"] == first
    return [memory["id"] for memory in first]


def test_a_hand_edit_and_another_writer_show_at_once(home):
    file = fill(home, "local") / "n7.md"
    with connect(home, "--json") as server:
        assert found(server, "peacock") == []

        before = file.stat()
        file.write_text(file.read_text().replace("special", "peacock"))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert found(server, "peacock") == ["n7"]

        file.unlink()
        assert found(server, "peacock") == []

        added = home.json("add", "Feed the peacock")["id"]
        assert found(server, "peacock") == [added]

        server.call("memory_delete", id=added)
        assert found(server, "peacock") == []


def test_a_checkout_shows_at_once(home):
    home.commit("no memories yet")
    home.git("branch", "empty")
    file = fill(home, "team") / "n7.md"
    home.commit()
    home.git("switch", "-qc", "birds")
    file.write_text("Feed the peacock\n")
    home.commit()
    with connect(home, "--json") as server:
        for branch in ("birds", "main", "birds", "empty", "birds"):
            home.git("switch", "-q", branch)
            assert found(server, "peacock") == ["n7"] * (branch == "birds")


def test_a_write_keeps_an_edit_that_no_watch_can_see(home):
    file = fill(home, "local") / "n7.md"
    with connect(home, "--json") as server:
        assert found(server, "peacock") == []
        os.link(file, home.path / "note.md")
        (home.path / "note.md").write_text("Feed the peacock\n")
        server.call("memory_update", id="n7", tags=["birds"])
        assert found(server, "peacock") == ["n7"]
    assert "Feed the peacock" in file.read_text()
