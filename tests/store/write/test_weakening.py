"""Which changes of a guard's files let something through."""

import pytest

from agentmem.store.memory import Memory
from agentmem.store.write.validation import weakening


@pytest.mark.parametrize("key", ["files", "reads"])
@pytest.mark.parametrize(
    ("old", "new", "is_weaker"),
    [
        ("db/migrations", "db/*", True),
        ("db/v1.0", "db/*", True),
        ("secrets", "sec*", True),
        ("db/**", "db/*", True),
        ("db/migrations", "db", False),
        ("db/migrations", "db/**", False),
        ("db/migrations", "**/migrations", False),
        ("db/schema.sql", "db/*.sql", False),
        ("db/*.sql", "db", False),
    ],
)
def test_a_plain_entry_may_be_a_folder(key, old, new, is_weaker):
    guard = Memory("id", "local", "id.md", title="Frozen", content="", guard="block")
    found = weakening(guard._replace(**{key: (new,)}), guard._replace(**{key: (old,)}))
    assert found == (f"stop guarding {old}" if is_weaker else None)
