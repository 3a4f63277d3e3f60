"""The source paths that the docs name exist, and the architecture page maps every package."""

import re

import pytest

from tests.support.home import REPOSITORY

PAGES = ["CONTRIBUTING.md", "docs/architecture.md", "docs/recall.md", "docs/code-index.md"]
EXAMPLES = {"src/db.py", "db.py", "src/auth.py"}


@pytest.mark.parametrize("page", PAGES)
def test_every_source_file_named_exists(page):
    files = [
        path.as_posix()
        for folder in ("agentmem", "benchmarks", "scripts", "tests")
        for path in (REPOSITORY / folder).rglob("*.py")
    ]
    text = (REPOSITORY / page).read_text("utf-8").replace("/NAME/", "/claude/")
    named = set(re.findall(r"`(?:\.\./)?([\w/]+\.py)`", text)) - EXAMPLES
    assert named
    assert [name for name in named if not any(f.endswith(f"/{name}") for f in files)] == []


def test_the_architecture_page_names_every_package_and_sub_package():
    root = REPOSITORY / "agentmem"
    text = (REPOSITORY / "docs/architecture.md").read_text("utf-8")
    markers = [*root.glob("*/__init__.py"), *root.glob("*/*/__init__.py")]
    packages = [marker.parent.relative_to(root).as_posix() for marker in markers]
    assert "store/write" in packages
    assert [package for package in packages if f"`{package}/`" not in text] == []
