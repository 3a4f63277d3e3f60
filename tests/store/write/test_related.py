"""Which memories a write offers as the ones that it may replace."""

import pytest

FAILURE = (
    "`npm run test` failed until cart.ts changed",
    "npm run test failed with: expected 3 items in the basket, got 2. It passed after an edit.",
)


@pytest.mark.parametrize(
    ("old", "new", "related"),
    [
        (FAILURE, ("Never run npm",), False),
        (FAILURE, ("Never run npm", "Run pnpm instead; npm breaks the workspace links."), False),
        (("Always run the tests first",), ("Never run the linter first",), False),
        (
            ("Use npm", "npm install sets up the workspace."),
            ("No npm install in the workspace",),
            True,
        ),
        (
            ("Redis cache limit", "It is 2 GB. " + "Ask Platform. " * 40),
            ("Redis cache size",),
            True,
        ),
    ],
)
def test_a_memory_is_related_only_if_it_says_much_the_same(cli, old, new, related):
    cli("add", *old)
    assert [each["title"] for each in cli("add", *new)["related"]] == [old[0]] * related
