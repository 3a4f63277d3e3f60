"""Filtering and paging a listing."""

import pytest


def test_filters_and_paging(cli):
    for number in range(5):
        cli("add", f"Fact {number}", "--tags", "all,Even" if number % 2 == 0 else "all")
    cli("add", "Trap", "--type", "gotcha", "--files", "db/**", "--global")

    page = cli("list", "--tags", "all,even", "--limit", "2", "--offset", "1")
    assert ([m["title"] for m in page["memories"]], page["total"]) == (["Fact 2", "Fact 0"], 3)
    for wanted in (["--type", "gotcha"], ["--scope", "global"], ["--files", "db/x/a.sql"]):
        assert cli.titles("list", *wanted) == cli.titles("search", "trap fact", *wanted) == ["Trap"]


@pytest.mark.parametrize("wanted", ["src", "src/*.py", "*.py", "src/a.py"])
def test_the_files_filter_takes_folders_and_globs(cli, wanted):
    cli("add", "Inside", "--files", "src/a.py::f")
    cli("add", "Outside", "--files", "src2/a.txt")
    assert cli.titles("list", "--files", wanted) == ["Inside"]
