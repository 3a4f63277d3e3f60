"""Each language against its golden file, and the extractor against awkward input."""

import codecs
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmem.codeindex.index.tokenizer import tokenize, words
from agentmem.codeindex.parse import treesitter
from agentmem.codeindex.parse.languages import LANGUAGES, language_of
from agentmem.codeindex.parse.outline import KINDS, Import
from agentmem.codeindex.parse.qualified_names import imports_in
from tests.support.code import outline_of, spelled
from tests.support.home import FIXTURES

SAMPLES = sorted(path for path in (FIXTURES / "code/golden").iterdir() if path.suffix != ".txt")
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)


def test_every_language_has_a_golden_file():
    assert {language_of(sample.name) for sample in SAMPLES} == set(LANGUAGES)


@each_sample
def test_outline_matches_the_golden_file(sample):
    outline = outline_of(sample.name, sample.read_bytes())
    assert not outline.has_errors
    assert spelled(outline) == sample.with_suffix(".txt").read_text()
    assert {symbol.kind for symbol in outline.symbols} <= set(KINDS)


@each_sample
def test_how_a_file_was_saved_makes_no_difference(sample):
    text = sample.read_text()
    forms = [
        text.replace("\n", "\r\n").encode(),
        text.replace("\n", "\r").encode(),
        codecs.BOM_UTF8 + text.encode(),
        text.encode("utf-16"),
        text.rstrip().encode(),
        text.replace("\n", "  \n").encode(),
    ]
    for form in forms:
        assert spelled(outline_of(sample.name, form)) == sample.with_suffix(".txt").read_text()


@given(st.data())
def test_damaged_source_gives_symbols_that_lie_in_the_file(data):
    sample = data.draw(st.sampled_from(SAMPLES))
    source = sample.read_bytes()
    for _ in range(3):
        start = data.draw(st.integers(0, len(source)))
        junk = data.draw(st.text("{}()[]<>\"'`\\/*#@:;.,\n é", max_size=6)).encode()
        source = source[:start] + junk + source[start + data.draw(st.integers(0, 80)) :]
    outline = outline_of(sample.name, source)
    for symbol in outline.symbols:
        assert 1 <= symbol.doc_line <= symbol.start_line <= symbol.end_line
        assert symbol.end_line <= source.count(b"\n") + 1
    assert all(call.owner < len(outline.symbols) for call in outline.references.calls)


def test_symbols_around_a_syntax_error_survive():
    outline = outline_of("a.py", b"def before():\n    pass\n\nx = = 1\n\ndef after():\n    pass\n")
    assert outline.has_errors
    assert {"before", "after"} <= {symbol.name for symbol in outline.symbols}


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("nested.js", "function f(){\n" * 3000 + "}\n" * 3000),
        ("chain.js", "a" + ".b()\n" * 10_000),
        ("one-line.js", "function f(){};" * 8000),
        ("comments.py", "# note\n" * 20_000 + "def f(): pass\n"),
        ("decorators.py", "@a\n" * 10_000 + "def f(): pass\n"),
        ("unclosed.cpp", "a<b<(\n" * 20_000),
        ("braces.rs", "use a::" + "{b::\n" * 3000 + "c" + "}" * 3000 + ";"),
    ],
    ids=lambda value: value[:14] if "." in value[:14] and "\n" not in value else "",
)
def test_pathological_source_takes_bounded_time(name, source):
    started = time.process_time()
    outline = outline_of(name, source.encode())
    assert time.process_time() - started < 10
    assert all(len(symbol.container) < 1000 for symbol in outline.symbols)


def test_a_file_that_takes_too_long_is_given_up(monkeypatch):
    monkeypatch.setattr(treesitter, "_MIN_SECONDS", 0)
    monkeypatch.setattr(treesitter, "_SECONDS_PER_BYTE", -1)
    outline = outline_of("a.py", b"def f(): pass\n" * 1000)
    assert (outline.symbols, outline.has_errors) == ([], True)


def test_nested_import_lists_are_taken_apart():
    assert list(imports_in("a::{self, b::{c as d, *},\n e}")) == [
        Import("a", "", "a"),
        Import("a.b", "c", "d"),
        Import("a.b", "*", ""),
        Import("a", "e", "e"),
    ]


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("parsing headers", "HeaderParser"),
        ("http server", "HTTPServer"),
        ("retries", "MAX_RETRY"),
        ("cached entries", "cache_entry"),
        ("validation", "validator"),
        ("stopped classes", "stop_class"),
        ("websocket", "WebSocket"),
        ("Größe", "max_größe"),
    ],
)
def test_a_task_matches_the_identifier_that_it_describes(said, written):
    assert set(words(said)) <= set(words(written))


@given(st.text(st.characters(exclude_characters="\0")))
def test_words_stay_on_their_lines(text):
    by_line = [line.split() for line in tokenize(text).split("\n")]
    assert by_line == [tokenize(line).split() for line in text.split("\n")]
