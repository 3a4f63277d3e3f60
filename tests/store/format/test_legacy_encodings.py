"""A memory that is not Unicode is reported, and no edit loses a byte of it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmem.store.format.reader import parse_memory
from agentmem.store.format.writer import render

NOTES = {
    "cp1251": ("Порт базы", "Стенд слушает порт 5433. Ѓ"),
    "cp1252": ("Café", "Le port est 5433, déjà."),
    "shift_jis": ("ポート", "ステージングは5433です。"),
    "gbk": ("端口", "测试库的端口是5433。"),
}


def note(home, encoding):
    title, content = NOTES[encoding]
    text = f"---\r\n# {title}\r\ntitle: {title}\r\n---\r\n\r\n{content}\r\n"
    return home.write(".agentmem/port.md", text.encode(encoding))


@pytest.mark.parametrize("encoding", NOTES)
def test_it_is_named_and_its_lines_survive_every_edit(home, cli, encoding):
    path = note(home, encoding)
    lines = path.read_bytes().splitlines()
    assert "port.md: it is not Unicode, so Windows-1252 is assumed" in cli.run("list").err
    assert "assume the encoding of 1 memory file" in cli.hook("session-start")["systemMessage"]

    cli("pin", "port")
    assert cli("edit", "port", "--tags", "база,ñ")["tags"] == ["база", "ñ"]
    copy = cli("promote", "port", "--to", "global")["path"]
    for edited in (path, home.project / copy):
        assert set(lines) < set(edited.read_bytes().splitlines())
    assert cli("show", "team:port")["tags"] == ["база", "ñ"]


def test_text_that_was_misread_and_sent_back_keeps_its_bytes(home, cli):
    path = home.write(".agentmem/port.md", "---\ntitle: Порт\n---\n\nСтенд\n".encode("cp1251"))
    cli("edit", "port", "--content", cli("show", "port")["content"] + ": 5433")
    assert "title: Порт\n" in path.read_text("cp1251")
    assert path.read_text("cp1251").endswith("Стенд: 5433\n")


@pytest.mark.parametrize("data", ["Стенд Ѓ".encode("cp1251"), "Port 5433".encode("utf-16") + b"a"])
def test_an_edit_that_cannot_keep_the_bytes_is_refused(home, cli, data):
    path = home.write(".agentmem/port.md", data)
    assert "port.md: it is" in cli.run("list").err
    changed = cli("show", "port")["content"] + " More."
    assert "UTF-8" in cli.error("edit", "port", "--content", changed)["message"]
    assert path.read_bytes() == data


@given(st.binary(min_size=1).map(lambda data: bytes(max(byte, 32) for byte in data)))
def test_pinning_keeps_any_bytes(text):
    original = b"---\ntitle: a" + text + b"\n---\n\nb" + text + b"\n"
    memory = parse_memory(original, "a.md", "local").memory
    pinned = render(memory._replace(pinned=True), original)
    assert pinned.replace(b"pinned: true\n", b"") == original


@pytest.mark.parametrize("encoding", NOTES)
def test_a_backup_gives_the_bytes_back(home, cli, encoding):
    path = note(home, encoding)
    before = path.read_bytes()
    cli("backup", "b.json")
    path.unlink()
    cli("import", "b.json")
    assert path.read_bytes() == before


def test_every_way_in_names_what_it_had_to_assume(home, cli):
    data = note(home, "cp1251").read_bytes()
    home.write("notes/other.md", data)
    assert "port.md: it is not Unicode" in cli.run("pin", "port").err
    assert "notes/other.md: it is not Unicode" in cli.run("import", "notes").err
    assert "stdin: it is not Unicode" in cli.run("add", "Piped", "-", stdin=data).err
