"""No pattern may use a possessive quantifier or an atomic group.

Early releases of Python 3.11, Debian 12's among them, match these wrongly and raise no error.
"""

import ast
import json
import pkgutil
import re
import warnings
from importlib import import_module
from re import _parser

import pytest

import agentmem
from agentmem.adapters.command_lines import hook_lines
from tests.support.home import REPOSITORY
from tests.support.wiring import clean, install

NOT_PATTERNS = {"c++"}


def operators(node):
    if isinstance(node, _parser.SubPattern):
        for operator, argument in node:
            yield str(operator)
            yield from operators(argument)
    elif isinstance(node, list | tuple):
        for item in node:
            yield from operators(item)


def is_unsupported(text):
    text = text.decode("latin-1") if isinstance(text, bytes) else text
    if text in NOT_PATTERNS or not re.search(r"[*+?}]\+|\(\?>", text):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = _parser.parse(text)
    except re.error:
        # Part of a pattern does not parse alone, so its spelling has to tell.
        bare = re.sub(r"\\.|\[\^?\]?(?:\\.|[^]\\])*\]", "x", text)
        return bool(re.search(r"[^\s*+](?:[*+?]|\{[\d,]+\})\+|\(\?>", bare))
    return bool({"POSSESSIVE_REPEAT", "ATOMIC_GROUP"} & set(operators(parsed)))


def strings_in(source):
    """Every string but the docstrings, and every f-string with `x` for its fields."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            yield "".join(p.value if isinstance(p, ast.Constant) else "x" for p in node.values)
        elif isinstance(node, ast.Constant) and node not in docstrings:
            yield from [node.value] if isinstance(node.value, str | bytes) else []


def is_python(path):
    if path.suffix or not path.is_file():
        return path.suffix == ".py"
    return bool(re.match(rb"#!.*python", path.read_bytes()))


@pytest.mark.parametrize("folder", ["agentmem", "scripts", "benchmarks"])
def test_no_string_in_the_source_uses_them(folder):
    files = list(filter(is_python, (REPOSITORY / folder).rglob("*")))
    assert files
    strings = [(path, text) for path in files for text in strings_in(path.read_bytes())]
    assert [(path, text) for path, text in strings if is_unsupported(text)] == []


def test_no_pattern_put_together_on_import_uses_them():
    found = []
    for module in pkgutil.walk_packages(agentmem.__path__, "agentmem."):
        if module.name in ("agentmem.__main__", "agentmem.base.windows"):
            continue
        for name, value in vars(import_module(module.name)).items():
            text = value.pattern if isinstance(value, re.Pattern) else value
            if isinstance(text, str | bytes) and name != "__doc__" and is_unsupported(text):
                found.append(f"{module.name}.{name}")
    assert found == []


@pytest.mark.parametrize(
    ("literal", "expected"),
    [
        ('"a*+"', True),
        ('b"a?+"', True),
        ('"(?=b|(a{1,3}+))"', True),
        ('"(?>a)"', True),
        ('f"(?:{word})++"', True),
        ('"(?:" + word + ")*+"', True),
        (r'r"[*+]\++\}+"', False),
        ('f"{word}+"', False),
    ],
)
def test_the_check_sees_inside_functions(literal, expected):
    source = f"def find(word):\n    return re.compile({literal})"
    assert any(map(is_unsupported, strings_in(source))) == expected


@pytest.mark.parametrize("copies", [2, 3])
@pytest.mark.parametrize("mend_first", [True, False])
def test_hooks_that_such_a_python_duplicated_are_mended_and_removed(home, copies, mend_first):
    path = home.host.home / ".claude/settings.json"
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    home.write(path, json.dumps(theirs, indent=2))
    install(home.host, "claude")
    once, config = json.loads(path.read_bytes()), json.loads(path.read_bytes())
    for groups in config["hooks"].values():
        groups.extend([group for group in groups if any(hook_lines(group))] * (copies - 1))
    assert len(list(hook_lines(config))) == 8 * copies
    home.write(path, json.dumps(config, indent=2))

    if mend_first:
        install(home.host, "claude")
        assert json.loads(path.read_bytes()) == once
    clean(home.host, "claude")

    assert json.loads(path.read_bytes()) == theirs
