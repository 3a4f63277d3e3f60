"""The store and the importer agree on which files have unclosed front matter."""

import pytest

from agentmem.store.format.reader import parse_memory
from agentmem.store.store import Store
from agentmem.transfer.discover import from_path
from agentmem.transfer.records import Skipped


@pytest.mark.parametrize(
    ("text", "unclosed"),
    [
        ("---\ntitle: A\nText", True),
        ("\n  ---\ntitle: A\nText", True),
        ("\n---\r\ntitle: A\r\nText", True),
        ("---\ntitle: A\n---\nText", False),
        ("---\nProse under a horizontal rule", False),
    ],
)
def test_both_readers_give_the_same_answer(home, tmp_path, text, unclosed):
    path = tmp_path / "note.md"
    path.write_bytes(text.encode())
    problems = parse_memory(text.encode(), str(path), "local").problems
    with Store(home.host) as store:
        (source,) = from_path(store, path, "serena")
    reasons = [item.reason for item in source.items if isinstance(item, Skipped)]
    assert any("never closed" in problem for problem in problems) is unclosed
    assert any("never closed" in reason for reason in reasons) is unclosed
