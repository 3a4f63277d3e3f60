"""The editors on hand-picked texts, on damaged ones, and at the limits."""

import json
import random
import tracemalloc

import pytest

from agentmem.base.errors import AgentmemError, Invalid, Refused, TooLarge
from agentmem.installer.editors import jsonc
from agentmem.installer.editors.document import MISSING, ConfigDocument
from tests.support import configs

PATH = ("s", "new")


@pytest.mark.parametrize(
    ("syntax", "before", "after"),
    [
        ("jsonc", '{"s":{"a":1}}', '{"s":{"a":1,"new":{"k":"v"}}}'),
        ("jsonc", '{ "s": { "a": 1, } }', '{ "s": { "a": 1, "new": {"k": "v"}, } }'),
        (
            "jsonc",
            '{\r\n\t"s": {\r\n\t\t"a": 1 // why\r\n\t}\r\n}',
            '{\r\n\t"s": {\r\n\t\t"a": 1, // why\r\n'
            '\t\t"new": {\r\n\t\t\t"k": "v"\r\n\t\t}\r\n\t}\r\n}',
        ),
        (
            "jsonc",
            '{\n  "s": {}\n}\n',
            '{\n  "s": {\n    "new": {\n      "k": "v"\n    }\n  }\n}\n',
        ),
        ("toml", "a = 1", 'a = 1\n\n[s.new]\nk = "v"'),
        ("toml", "s.a.k = 1\r\nb = 2\r\n", 's.a.k = 1\r\nb = 2\r\n\r\n[s.new]\r\nk = "v"\r\n'),
        ("toml", "s = { a = 1 } # x\n", 's = { a = 1, new = { k = "v" } } # x\n'),
        (
            "yaml",
            "s:\n    a: 1 # x\n# y\nb: 2",
            's:\n    a: 1 # x\n    new:\n      k: "v"\n# y\nb: 2',
        ),
        ("yaml", "s: {a: 1}\n", 's: {a: 1, new: {"k": "v"}}\n'),
        ("yaml", "s:\nb: 2\n", 's:\n  new:\n    k: "v"\nb: 2\n'),
        ("yaml", "s:\n  a: |\n    text", 's:\n  new:\n    k: "v"\n  a: |\n    text'),
        (
            "yaml",
            "b: &b !env X\ns: &s\n  a: *b\n...\n",
            'b: &b !env X\ns: &s\n  a: *b\n  new:\n    k: "v"\n...\n',
        ),
    ],
)
def test_a_new_member_is_written_like_its_neighbours(syntax, before, after):
    document = ConfigDocument("file", syntax, before)
    document.put(PATH, {"k": "v"})
    assert document.text == after
    document.remove(PATH)
    assert document.text == before


@pytest.mark.parametrize(
    ("syntax", "text", "left"),
    [
        ("jsonc", '{"s": {"new": 1, "a": 2}}', '{"s": {"a": 2}}'),
        ("jsonc", '{"s": {\n  "a": 1, // a\n  "new": 2 }}', '{"s": {\n  "a": 1 // a\n  }}'),
        ("jsonc", '{"s": {\n  "new": 2, // mine\n  "a": 1\n}}', '{"s": {\n  // mine\n  "a": 1\n}}'),
        ("toml", '[ s . "new" ]\nk = 1\n[t]\n# c\n[s.new.env]\nA = "1"\n', "[t]\n# c\n"),
        ("toml", "[s]\nnew.k = 1\nold.k = 2\nnew.j = [\n1]\n", "[s]\nold.k = 2\n"),
        ("toml", "s = {new.k = 1, a = 2, new.j = 3}", "s = {a = 2}"),
        ("yaml", "s:\n  new:\n    args:\n    - mcp\n  # mine\n  a: 1\n", "s:\n  # mine\n  a: 1\n"),
    ],
)
def test_a_member_is_removed_however_it_was_rewritten(syntax, text, left):
    document = ConfigDocument("file", syntax, text)
    document.remove(PATH)
    assert document.text == left


@pytest.mark.parametrize(
    "text",
    [
        "[s.new]\nk = 1\n\n[t]\n",
        "[s]\nnew.k = 1\nother = 2\n",
        "s.new.k = 1\n[t]\n",
        "s = { new = { k = 1 } }\n",
        "s = { new.k = 1 }\n",
        "[s.new.env]\nA = '1'\n",
    ],
)
def test_a_key_is_added_to_a_toml_table_in_any_spelling(text):
    document = ConfigDocument("file", "toml", text)
    document.put((*PATH, "args"), ["it's", 'C:\\"x"'])
    assert ConfigDocument("file", "toml", document.text).get((*PATH, "args")) == ["it's", 'C:\\"x"']


def test_a_top_level_toml_key_goes_above_the_tables():
    document = ConfigDocument("file", "toml", "[t]\r\n")
    document.put(("k",), [1])
    assert document.text == "k = [1]\r\n[t]\r\n"


def test_an_edit_that_would_change_something_else_is_refused():
    text = "s: &servers\n  a: 1\ncopy: *servers\n"
    document = ConfigDocument("config.yaml", "yaml", text)
    with pytest.raises(Refused, match=r"config\.yaml: s\.new cannot be edited"):
        document.put(PATH, 1)
    assert document.text == text


@pytest.mark.parametrize("syntax", ["jsonc", "toml", "yaml"])
def test_a_faulty_editor_is_caught_by_the_second_parse(monkeypatch, syntax):
    text = {"jsonc": '{"a": "x", "s": {}}', "toml": 'a = "x"\n', "yaml": "a: x\n"}[syntax]
    document = ConfigDocument("file", syntax, text, "s")
    right = document._syntax.add
    monkeypatch.setattr(document._syntax, "add", lambda *edit: right(*edit).replace("x", "y"))
    with pytest.raises(Refused):
        document.put(PATH, 1)


@pytest.mark.parametrize(
    ("syntax", "text", "message"),
    [
        ("jsonc", '{\n  "a": 1\n  "b": 2\n}', "line 3, column 3: expected ',' delimiter"),
        ("jsonc", '{\r\n// x\r\n"a": [,]}', "line 3, column 7: expected value"),
        ("jsonc", '{"a": 1} /* x', "line 1, column 10: this comment is never closed"),
        ("jsonc", "{'a': 1}", "line 1, column 2: expected property name"),
        ("jsonc", '{"a": NaN}', "line 1, column 7: NaN is not JSON"),
        ("jsonc", '{"a": 1}{"b": 2}', "line 1, column 9: extra data"),
        ("jsonc", '{\n"s": []}', "line 2, column 6: s must be an object"),
        ("toml", "a = 1\r\na = 2\r\n", "line 2, column 6: cannot overwrite a value"),
        ("toml", "s = 5", "line 1, column 5: s must be an object"),
        ("yaml", "a: 1\na: 2\n", "line 2, column 1: this key is given twice"),
        ("yaml", "a: 1\n---\nb: 2\n", "line 2, column 1: expected one document"),
        ("yaml", "a: &a [*a]\n", "line 1, column 8: this alias has no finished anchor"),
    ],
)
def test_an_error_gives_file_line_and_column(syntax, text, message):
    with pytest.raises(Invalid) as raised:
        ConfigDocument("file", syntax, text).put(PATH, 1)
    assert raised.value.cause.startswith(f"file, {message}")


@pytest.mark.parametrize(
    ("syntax", "text", "hint"),
    [
        ("toml", "<<<<<<< HEAD\na = 1\n", "Resolve the merge conflict"),
        ("jsonc", "```json\n{}\n```", "Delete the Markdown code fence"),
        ("jsonc", '{"a":\xa01}', "no-break space"),
        ("jsonc", "{“a”: 1}", "curly quotes"),
    ],
)
def test_a_cause_that_is_hard_to_see_is_named(syntax, text, hint):
    with pytest.raises(Invalid, match=hint):
        ConfigDocument("file", syntax, text)


@pytest.mark.parametrize("syntax", ["jsonc", "toml", "yaml"])
def test_damaged_text_is_edited_rightly_or_refused_clearly(syntax):
    junk = [
        *"{}[],:=\"'\\#/*&!|>-?%.\n\r\t \x00\x85\u2028\ufeff\udc80",
        '"""',
        "//",
        "/*",
        "- ",
        "? ",
    ]
    outcomes = set()
    for seed in range(500):
        rng = random.Random(seed)
        root = {**configs.table(rng), "s": configs.table(rng)}
        text = getattr(configs, syntax)(rng, configs.shuffled(rng, root)).lstrip("\ufeff")
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(["", *junk]) + text[at + rng.choice([0, 0, 1, 3]) :]
        try:
            document = ConfigDocument("file", syntax, text, rng.choice([None, "s"]))
            document.put(PATH, {"k": "v"})
            assert ConfigDocument("file", syntax, document.text).get(PATH) == {"k": "v"}, seed
            document.remove(PATH)
            assert document.get(PATH) is MISSING, seed
            outcomes.add("edited")
        except AgentmemError:
            outcomes.add("refused")
    assert outcomes == {"edited", "refused"}


# Quadratic work on these would take minutes.
@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    ("syntax", "start", "piece"),
    [
        *(("jsonc", "", piece) for piece in ["/*", '"\\', "/", ", ", "[", '{"a":', "//\n", " "]),
        *(("jsonc", start, " ") for start in ["{", '{"a":1,', '{"s":{"a":1}']),
        ("jsonc", '{"a":', "1"),
        *(("toml", "", piece) for piece in ['"\\', "'''", "a.", "[", " ", "\n", "#"]),
        *(("toml", "a = ", piece) for piece in ["[", "{a=", '""" ', "1"]),
        *(("yaml", "", piece) for piece in ["[", "- ", "\n", "? ", " "]),
    ],
)
def test_repetitive_text_takes_linear_time(syntax, start, piece):
    try:
        document = ConfigDocument("file", syntax, start + piece * 100_000)
        document.put(PATH, 1)
    except AgentmemError as error:
        assert len(str(error)) < 300
    else:
        assert document.get(PATH) == 1


def nested(syntax, levels):
    value = "[" * (levels - 1) + "]" * (levels - 1)
    return {"jsonc": f'{{"a": {value}}}', "toml": f"a = {value}", "yaml": f"a: {value}"}[syntax]


@pytest.mark.parametrize("syntax", ["jsonc", "toml", "yaml"])
def test_nesting_limit(syntax):
    document = ConfigDocument("file", syntax, nested(syntax, 100))
    document.put(PATH, 1)
    assert document.get(PATH) == 1
    for levels in (101, 100_000):
        with pytest.raises(TooLarge, match="file is over the nesting limit of 100 levels"):
            ConfigDocument("file", syntax, nested(syntax, levels), "s")


def test_an_alias_bomb_is_refused_without_being_expanded():
    lines = [f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]" for n in range(30)]
    with pytest.raises(TooLarge, match="alias limit"):
        ConfigDocument("file", "yaml", "\n".join(["k0: &k0 [x]", *lines]))


def test_a_large_file_is_edited_without_holding_its_data():
    history = [{"display": f"prompt {n}", "pastedContents": {}} for n in range(50)]
    projects = {f"/code/{n}": {"history": history} for n in range(300)}
    text = json.dumps({"projects": projects, "s": {}})

    tracemalloc.start()
    document = ConfigDocument("file", "jsonc", text, "s")
    document.put(PATH, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert jsonc.load(document.text, None) == {"projects": projects, "s": {"new": 1}}
    assert peak < 4 * len(text)  # its data alone would take six times its size
