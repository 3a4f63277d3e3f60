"""Old import paths give today's objects, with a warning that points at the caller's line."""

import json
import shutil
import sys
import zipfile
from importlib import import_module
from pkgutil import resolve_name

import pytest

from agentmem.compat.moved import MODULES, NAMES
from tests.support.home import REPOSITORY

# Runs in a new interpreter, because an old module warns only when it is first imported.
PROBE = """\
import json, pkgutil, warnings
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    {statement}
print(json.dumps({{
    "same": found is pkgutil.resolve_name({place!r}),
    "warnings": sorted({{(w.category.__name__, w.filename, w.lineno) for w in caught}}),
    "messages": [str(w.message) for w in caught],
}}))
"""
STATEMENT_LINE = 4

# The statement, the name that it had in 0.1.0, and the start of the warning.
CASES = {
    "old module": (
        "from agentmem.adapters.adapter import Adapter as found",
        "agentmem.adapters.adapter:Adapter",
        "agentmem.adapters.adapter is deprecated; use agentmem.",
    ),
    "old module, from its package": (
        "from agentmem.adapters import adapter; found = adapter.Adapter",
        "agentmem.adapters.adapter:Adapter",
        "agentmem.adapters.adapter is deprecated; use agentmem.",
    ),
    "old name in an old module": (
        "from agentmem.adapters.commands import Call as found",
        "agentmem.adapters.commands:Call",
        "agentmem.adapters.commands is deprecated; use agentmem.",
    ),
    "old name in a module that stayed": (
        "from agentmem.adapters.entries import Value as found",
        "agentmem.adapters.entries:Value",
        "agentmem.adapters.entries.Value is deprecated; use agentmem.",
    ),
    "old name, as an attribute": (
        "import agentmem.adapters.entries as entries; found = entries.Value",
        "agentmem.adapters.entries:Value",
        "agentmem.adapters.entries.Value is deprecated; use agentmem.",
    ),
    "module that became a package": (
        "from agentmem.store.index import Index as found",
        "agentmem.store.index:Index",
        "agentmem.store.index.Index is deprecated; use agentmem.",
    ),
}


def check_forwarding(home, case, prelude=""):
    statement, old, message = case
    module, _, name = old.partition(":")
    place = NAMES.get(old) or f"{MODULES[module]}:{name}"
    source = prelude + PROBE.format(statement=statement, place=place)
    script = home.write(home.root / "caller.py", source)

    done = home.spawn([sys.executable, script])

    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["same"]
    assert seen["warnings"] == [["DeprecationWarning", str(script), STATEMENT_LINE]]
    assert all(each.startswith(message) for each in seen["messages"])


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_an_old_path_gives_the_same_object_and_warns_the_caller(home, case):
    check_forwarding(home, case)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "module", ["agentmem.adapters.entries", "agentmem.adapters.adapter", "agentmem.store.index"]
)
def test_an_unknown_name_raises_the_usual_errors(module):
    with pytest.raises(AttributeError, match=f"module '{module}' has no attribute 'Nothing'"):
        _ = import_module(module).Nothing
    with pytest.raises(ImportError, match="cannot import name 'Nothing'"):
        exec(f"from {module} import Nothing")


def test_an_unknown_module_raises_the_usual_error():
    with pytest.raises(ModuleNotFoundError, match=r"No module named 'agentmem\.store\.nothing'"):
        import_module("agentmem.store.nothing")


def test_the_suite_fails_on_a_deprecated_name():
    with pytest.raises(DeprecationWarning):
        _ = import_module("agentmem.adapters.entries").Value


def test_every_target_in_the_table_exists_and_is_not_itself_deprecated():
    broken = {}
    for place in {*MODULES.values(), *NAMES.values()}:
        try:
            resolve_name(place if ":" in place else f"{place}:")
        except (ImportError, AttributeError, DeprecationWarning) as error:
            broken[place] = str(error)
    assert broken == {}


@pytest.mark.parametrize(
    "event", ["session-start", "prompt", "pre-tool", "post-tool", "turn-end", "session-end"]
)
def test_a_hook_never_loads_the_table(home, cli, event):
    cli("config", "capture.enabled", "false")
    cli("add", "Use pnpm", "npm breaks the links.", "--files", "package.json", "--guard", "block")
    payload = {
        "session_id": "one",
        "cwd": str(home.project),
        "prompt": "why does npm break the pnpm links?",
        "tool_name": "Edit",
        "tool_input": {"file_path": str(home.project / "package.json")},
    }
    command = [sys.executable, "-v", "-m", "agentmem", "hook", "claude", event]

    done = home.spawn(command, stdin=json.dumps(payload))

    assert "Use pnpm" in done.stdout or event.endswith("-end")
    assert "import 'agentmem.hooks.main'" in done.stderr
    assert "import 'agentmem.compat.finder'" not in done.stderr
    assert "agentmem.compat.moved" not in done.stderr


def test_old_paths_work_from_the_built_wheel(home):
    source, site = home.root / "source", home.root / "site"
    for name in ("agentmem", "fixtures/homes", "scripts"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(REPOSITORY / name, source / name, ignore=ignore)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, source)
    built = home.spawn([sys.executable, "-m", "build", "--no-isolation", "-wo", home.root, source])
    assert built.returncode == 0, built.stdout + built.stderr
    with zipfile.ZipFile(next(home.root.glob("*.whl"))) as wheel:
        wheel.extractall(site)

    from_the_wheel = (
        f"import sys; sys.path.insert(0, {str(site)!r}); import agentmem; "
        f"assert agentmem.__file__.startswith({str(site)!r}); "
    )
    for case in CASES.values():
        check_forwarding(home, case, from_the_wheel)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("place", "old", "new"),
    [
        ("llm.http:Client", "patience", "retry_policy"),
        ("store.ranking.meaning:Neighbourhood", "space", "vectors"),
        ("store.ranking.query:Term", "telling", "distinctive"),
    ],
)
def test_a_renamed_field_can_be_read_by_its_old_name(place, old, new):
    record = resolve_name(f"agentmem.{place}")
    instance = record(*record._fields)
    assert getattr(instance, old) == new


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("place", "fields"),
    [
        ("hooks.paths:Touched", "reads writes agentmem"),
        ("hooks.shell.syntax:Simple", "words outputs inputs here_documents"),
        ("llm.http:Client", "host headers patience"),
        ("store.ranking.meaning:Neighbourhood", "space cosines"),
        ("store.ranking.query:Term", "text stem weight telling place rarity"),
    ],
)
def test_a_record_can_be_built_from_its_old_fields(place, fields):
    record, names = resolve_name(f"agentmem.{place}"), fields.split()
    instance = record(*names)
    assert instance == record(**dict(zip(names, names, strict=True)))
    assert [getattr(instance, name) for name in names] == names
    assert isinstance(instance, record) and not isinstance(tuple(instance), record)
