"""Names and hints as people and models type them, and what they are told when one misses."""

import pytest

from agentmem.codeindex.parse.source import tokens_in
from tests.support.cli import Cli


@pytest.fixture
def cli(code, home):
    """Runs in `src/web`."""
    code.write({f"src/{part}/auth.py": "def refresh():\n    pass\n" for part in ("api", "web")})
    code.write({"src/web/refresh/empty.py": ""})
    return Cli(home).at(home.project / "src" / "web")


@pytest.mark.parametrize(
    ("typed", "part"),
    [
        ("{root}/src/api/auth.py", "api"),
        ("~/code/shop/src/web/auth.py", "web"),
        ("../api/auth.py", "api"),
        ("src/api/auth.py", "api"),
        ("./auth.py", "web"),
        ("auth.py", "web"),
    ],
)
def test_a_path_is_read_as_a_shell_completes_it(cli, home, typed, part):
    typed, meant = typed.format(root=home.project), f"src/{part}/auth.py"
    assert [r["path"] for r in cli("code", "symbol", f"{typed}::refresh")["results"]] == [meant]
    assert [d["path"] for d in cli("code", "callers", f"{typed}::refresh")["definitions"]] == [
        meant
    ]
    for hint in (typed, f"{typed}::refresh"):
        assert cli("code", "context", "refresh", "--hint", hint)["results"][0]["path"] == meant


def test_the_current_folder_is_a_hint_and_a_bare_word_is_a_symbol(cli):
    answer = cli("code", "context", "pass", "--hint", ".")
    assert answer["results"][0]["path"] == "src/web/auth.py"
    assert cli("code", "symbol", "refresh")["total"] == 2


def test_a_hint_that_names_nothing_is_mentioned_within_the_budget(cli):
    out = cli.run("code", "context", "refresh", "--hint", "auth.py", "--hint", "lib/gone.py").out
    assert out.splitlines()[-2] == "Hints not in the index: lib/gone.py"
    for length in (1, 20, 50, 5000):
        answer = cli("code", "context", "refresh", "--budget", "100", "--hint", "gone" * length)
        assert answer["results"] and answer["tokens"] <= 100


def test_code_that_does_not_fit_is_not_called_missing(code):
    code.write({"deep/" * 30 + "m.py": f"def enormous({'argument, ' * 30}):\n    pass\n"})
    text = code.context("enormous", budget=100).text
    assert text.startswith("Code matches, but none fits") and tokens_in(text) <= 100


def test_a_name_that_misses_gets_a_next_step(cli):
    for verb in ("symbol", "callers"):
        assert "the name is empty" in cli.error("code", verb, " ")["message"]
        assert "That is a file" in cli.run("code", verb, "auth.py").out
        assert "by its words" in cli.run("code", verb, "zzz").out
