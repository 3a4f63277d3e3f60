"""Decoding files."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agentmem.base.text import decode, short_hash
from agentmem.installer.editors import encoding as config_encoding

NOTE = "---\ntitle: Café\n---\n\nDon\u2019t use “npm” here: it costs 5 €.\n"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
@example("ÀÉÎÕÜ")
@example("«»")
@example("€5")
@example("# coding: cp1252\né")
def test_utf8_is_always_read_as_utf8(text):
    assert decode(text.encode()) == decode(text.encode("utf-8-sig")) == text


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("name", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_each_form_of_unicode_is_recognised(name, bom):
    data = (bom + NOTE).encode(name)
    assert decode(data) == NOTE


@pytest.mark.parametrize("text", [NOTE, "café", "«»"])
def test_what_is_not_unicode_is_assumed_to_be_windows_1252(text):
    data = text.encode("cp1252")
    assert decode(data) == text


def test_utf16_with_a_stray_last_byte_is_still_read():
    assert decode(NOTE.encode("utf-16") + b"\n") == NOTE + "\n"


def test_a_binary_file_is_not_taken_for_utf16():
    assert decode(b"SQLite format 3\0\x10" + bytes(47)).startswith("SQLite format 3")


@given(st.sampled_from([b"", b"\xff\xfe", b"\xfe\xff", b"\xff\xfe\0\0", b"{\0"]), st.binary())
def test_the_installer_gives_any_bytes_back(start, rest):
    text, encoding = config_encoding.decode(start + rest)
    assert encoding.encode(text) == start + rest


def test_the_hash_in_stored_ids_is_sha256():
    assert short_hash("abc") == "ba7816bf8f01"
