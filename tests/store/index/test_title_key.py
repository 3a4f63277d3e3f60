"""Which titles count as duplicates."""

import pytest

from agentmem.store.index.title_key import title_key


@pytest.mark.parametrize("again", ["use PNPM for installs!", "Always use pnpm for installing"])
def test_a_near_duplicate_is_refused_with_the_existing_id(cli, again):
    first = cli("add", "Use pnpm for installs", "a")["id"]
    assert first in cli.error("add", again, "b")["message"]
    assert cli("add", again, "b", "--force")["id"] != first


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Use pnpm", "Do not use pnpm"),
        ("Use pnpm not npm", "Use npm not pnpm"),
        ("Node 20", "Node 22"),
        ("Plan A", "Plan B"),
        ("Web calls api", "Api calls web"),
        ("Keep x > 5", "Keep x < 5"),
    ],
)
def test_titles_that_say_different_things_are_both_saved(cli, one, other):
    cli("add", one, "a")
    cli("add", other, "b")
    assert cli("list")["total"] == 2


@pytest.mark.parametrize(
    ("one", "other"), [("Retry policy", "Retry policies"), ("Stop workers", "Stopping workers")]
)
def test_words_are_stemmed_as_in_search(one, other):
    assert title_key(one) == title_key(other)
