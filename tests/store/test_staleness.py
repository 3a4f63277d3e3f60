"""Memories say when the code has moved on."""

import pytest

SOURCE = (
    "class Session:\n    def refresh(self):\n        return 1\n\n\ndef other():\n    return 2\n"
)


@pytest.fixture
def linked(home, cli):
    path = home.write("src/auth.py", SOURCE)
    home.commit()
    cli("add", "Whole file", "Tokens refresh early.", "--files", "src/auth.py")
    return path


def flags(cli, ref="whole-file"):
    return cli("show", ref)["flags"]


def test_a_change_is_flagged_everywhere_until_it_is_verified(home, cli, linked):
    home.write(linked, SOURCE.replace("\n", "\r\n"))
    assert flags(cli) == []

    home.write(linked, SOURCE + "# more\n")
    cli("pin", "whole-file")
    assert flags(cli) == cli("search", "tokens")["memories"][0]["flags"] == ["changed"]
    assert cli.titles("list", "--stale") == ["Whole file"]
    assert "src/auth.py has changed" in cli.context("session-start", source="startup")

    cli("verify", "whole-file")
    assert flags(cli) == cli.titles("list", "--stale") == []


def test_a_missing_file_is_stale(cli, linked):
    linked.unlink()
    assert flags(cli) == ["stale"]
    assert "src/auth.py was not found" in cli.run("verify", "whole-file").err


@pytest.mark.parametrize("committed", [False, True])
def test_a_rename_is_named_and_followed(home, cli, linked, committed):
    home.git("mv", "src/auth.py", "src/login.py")
    home.commit()
    assert cli("show", "whole-file")["notes"] == ["src/auth.py was renamed to src/login.py"]
    home.git("mv", "src/login.py", "src/sign in.py")
    if committed:
        home.commit()

    assert "renamed to src/sign in.py" in cli.context("session-start", source="startup")
    verified = cli("verify", "whole-file")
    assert (verified["files"], verified["flags"]) == (["src/sign in.py"], [])


def test_an_anchor_follows_only_its_symbol(home, cli, linked):
    cli("add", "Anchored", "--files", "src/auth.py::Session.refresh")
    for number, (text, expected) in enumerate(
        [
            ("import os\n" + SOURCE.replace("2", "3"), []),
            (SOURCE.replace("1", "9"), ["changed"]),
            (SOURCE.replace("refresh", "renew"), ["stale"]),
        ]
    ):
        home.write(linked, text)
        start = cli.context("session-start", session=str(number), source="startup")
        assert f"anchored{f' [{expected[0]}]' if expected else ''}: Anchored" in start
        assert flags(cli, "anchored") == expected


def test_a_glob_is_stale_only_when_its_folder_is_gone(home, cli):
    path = home.write("db/1.sql", "")
    cli("add", "Globbed", "--files", "db/*.sql,*.lock")
    path.unlink()
    assert flags(cli, "globbed") == []
    path.parent.rmdir()
    assert flags(cli, "globbed") == ["stale"]
