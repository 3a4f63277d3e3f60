"""A memory tied to one symbol."""

import sys

import pytest

from agentmem.codeindex.parse.symbol_hash import symbol_hash
from agentmem.store.store import Store
from agentmem.store.write import save
from tests.support.home import FIXTURES

SOURCE = """\
import os

class Session:
    @retry
    def refresh(self):
        return 1

    def close(self):
        pass
"""


def hashed(text, symbol="Session.refresh", path="auth.py"):
    return symbol_hash(path, text.encode(), symbol)


def test_the_recipe_is_frozen():
    """Memory files hold these hashes: a new recipe would flag every anchored memory."""
    assert hashed(SOURCE) == "2457b1349a76"


@pytest.mark.parametrize(
    "edited",
    [
        SOURCE.replace("\n", "\r\n"),
        SOURCE.replace("\n", " \n"),
        "\ufeff# A new first line.\n\n" + SOURCE,
        SOURCE.replace("pass", "return 2"),
        SOURCE.replace("    @retry", "    def new(self): ...\n    # Why.\n    @retry"),
        SOURCE + "\ndef refresh(): ...\n",
    ],
)
def test_edits_elsewhere_do_not_change_it(edited):
    assert hashed(edited) == hashed(SOURCE)


@pytest.mark.parametrize("edit", [("1", "2"), ("@retry", "@once"), ("refresh(self", "refresh(me")])
def test_edits_to_the_symbol_change_it(edit):
    assert hashed(SOURCE.replace(*edit)) not in (hashed(SOURCE), None)


@pytest.mark.parametrize("name", ["refresh", "Session::refresh", "Session#refresh", "refresh()"])
def test_other_spellings_name_the_same_symbol(name):
    assert hashed(SOURCE, name) == hashed(SOURCE)


def test_what_is_not_there_has_no_hash():
    assert hashed(SOURCE, "Other.refresh") is None
    assert hashed(SOURCE, "fresh") is None
    assert hashed(SOURCE, "") is None
    assert hashed(SOURCE, path="auth.txt") is None


def test_a_name_covers_all_its_overloads():
    java = "class A {\n  void f() { one(); }\n  void f(int n) { two(); }\n}\n"
    hashes = {hashed(java.replace(word, "x"), "A.f", "A.java") for word in ("one", "two", "none")}
    assert len(hashes) == 3


@pytest.mark.parametrize(
    "sample", ["c_sharp.cs", "cpp.cpp", "go.go", "java.java", "javascript.js", "php.php", "ruby.rb"]
)
def test_a_method_is_found_through_its_class(sample):
    source = (FIXTURES / "code/golden" / sample).read_bytes()
    name = "Session.Refresh" if sample.endswith((".cs", ".go")) else "Session.refresh"
    before = symbol_hash(sample, source, name)
    assert len(before) == 12
    assert symbol_hash(sample, source.replace(b"A signed-in", b"Any"), name) == before


def test_importing_it_loads_no_parser(home):
    program = "import sys, agentmem.codeindex.parse.symbol_hash; print(*sys.modules)"
    loaded = home.spawn([sys.executable, "-c", program]).stdout.split()
    assert "agentmem.codeindex.parse.symbol_hash" in loaded
    assert not {"tree_sitter", "sqlite3", "hashlib"} & set(loaded)


def test_an_anchored_memory_follows_its_symbol(home):
    def flags():
        with Store(home.host, symbols=symbol_hash) as store:
            return store.get("retries").flags

    home.write("auth.py", SOURCE)
    with Store(home.host, symbols=symbol_hash) as store:
        fields = {"title": "Retries", "content": "Twice.", "files": ["auth.py::Session.refresh"]}
        save.add(store, fields)
    home.write("auth.py", SOURCE.replace("pass", "return None"))
    assert flags() == ()
    home.write("auth.py", SOURCE.replace("return 1", "return 2"))
    assert flags() == ("changed",)
    home.write("auth.py", SOURCE.replace("refresh", "renew"))
    assert flags() == ("stale",)
