"""The source paths that the docs name exist."""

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
