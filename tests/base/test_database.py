"""Recovering from a damaged or locked SQLite cache."""

from contextlib import closing

from agentmem.base.database import connect, with_recovery


def count_tables(path):
    def use():
        with closing(connect(path, wait=0)) as db:
            return db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]

    return with_recovery(path, use, lambda: "fallback")


def test_a_damaged_file_is_replaced(tmp_path):
    path = tmp_path / "cache.db"
    path.write_bytes(b"not a database" * 100)
    assert count_tables(path) == 0


def test_a_locked_file_is_kept_and_the_fallback_answers(tmp_path):
    path = tmp_path / "cache.db"
    with closing(connect(path)) as holder:
        holder.execute("CREATE TABLE kept (value)")
        holder.execute("BEGIN EXCLUSIVE")
        assert count_tables(path) == "fallback"
    assert count_tables(path) == 1


def test_a_lasting_error_is_tried_twice_and_then_falls_back(tmp_path):
    attempts = []

    def use():
        attempts.append(1)
        raise KeyError("row")

    assert with_recovery(tmp_path / "cache.db", use, lambda: "fallback", (KeyError,)) == "fallback"
    assert len(attempts) == 2
