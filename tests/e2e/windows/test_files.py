"""Files and pipes as Windows has them."""

import json
import os
import threading

import pytest

from agentmem.base import files
from tests.support.home import snapshot

on_windows = pytest.mark.skipif(os.name != "nt", reason="only Windows locks an open file")


def test_piped_output_and_errors_are_utf8(home):
    title = "Café → 日本語"
    home.json("add", title)
    assert title in home.run("search", "café").stdout
    assert title in home.run("list").stdout
    assert "日本" in home.run("show", "日本-missing").stderr


@on_windows
def test_a_write_waits_for_a_program_that_has_the_file_open(home):
    path = home.write("settings.json", "old")
    with path.open("rb") as held:
        threading.Timer(0.2, held.close).start()
        files.write_atomically(path, b"new")
    assert path.read_bytes() == b"new"


@on_windows
def test_a_config_that_stays_open_is_named_with_the_cause(home, cli):
    path = home.write(home.path / ".cursor/mcp.json", "{}")
    before = snapshot(path.parent)
    with path.open("rb"):
        done = cli.run("install", "cursor", "--yes")
    assert done.code == 1
    assert "mcp.json: another program has it open" in done.out + done.err
    assert snapshot(path.parent) == before


@on_windows
@pytest.mark.parametrize("words", [("edit", "--content", "new"), ("rm",)])
def test_a_memory_that_stays_open_is_named_and_kept(cli, words):
    saved = cli("add", "Use pnpm", "old")
    with open(saved["path"], "rb"):
        error = cli.error(words[0], saved["id"], *words[1:])
    assert f"{saved['id']}.md: another program has it open" in error["message"]
    assert cli("show", saved["id"])["content"] == "old"


@pytest.mark.parametrize("root", ["/", "C:\\", "c:/"])
def test_the_root_of_a_drive_is_no_file_of_the_project(cli, root):
    done = cli.run("--json", "add", "Roots", "--files", root)
    assert "outside the project" in json.loads(done.out)["error"]["message"]


def test_a_folder_of_many_memories_is_listed_whole(home, cli):
    """Windows returns a listing in batches."""
    for number in range(400):
        home.write(f".agentmem/{number}-{'é' * 40}.md", f"Note {number}\n")
    assert cli("list")["total"] == 400
