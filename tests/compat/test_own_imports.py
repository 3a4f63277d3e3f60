"""The project's own code uses no deprecated path, even in an import that no test reaches."""

import ast

import pytest

from agentmem.compat.moved import MODULES, NAMES
from tests.support.home import REPOSITORY


def is_package(module):
    return REPOSITORY.joinpath(*module.split("."), "__init__.py").exists()


def is_deprecated(module, name=None):
    if f"{module}:{name}" in NAMES:
        return True
    if name and is_package(module):
        submodule = f"{module}.{name}"
        exists = (
            is_package(submodule) or (REPOSITORY / f"{submodule.replace('.', '/')}.py").exists()
        )
        return not exists and (module in MODULES or submodule in MODULES)
    return module in MODULES and not is_package(module)


def deprecated_imports(source):
    """Return the line of each import that goes through the table of moves."""
    return [
        node.lineno
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
        if (
            is_deprecated(alias.name)
            if isinstance(node, ast.Import)
            else is_deprecated(node.module or "", alias.name)
        )
    ]


@pytest.mark.parametrize(
    "source",
    [
        "import agentmem.adapters.adapter",
        "from agentmem.adapters import adapter",
        "from agentmem.adapters.adapter import Adapter",
        "from agentmem.adapters.entries import Value",
        "from agentmem.store.index import Index",
    ],
)
def test_each_kind_of_deprecated_import_is_found(source):
    assert deprecated_imports(source) == [1]


def test_no_file_imports_a_deprecated_path():
    found = [
        f"{path.relative_to(REPOSITORY)}:{line}"
        for folder in ("agentmem", "benchmarks", "scripts", "tests")
        for path in (REPOSITORY / folder).rglob("*.py")
        for line in deprecated_imports(path.read_bytes())
    ]
    assert found == []
