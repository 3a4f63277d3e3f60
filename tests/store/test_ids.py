"""Making ids from titles, and resolving them."""

import re


def test_awkward_titles_get_ids_that_are_file_names_everywhere(cli):
    titles = [
        "C++ style",
        "C# style",
        "C style",
        "🎉🎉",
        "🚀",
        "数据库",
        "连接池",
        "CON",
        "x" * 400,
        "../../up",
    ]
    ids = [cli("add", title, "text")["id"] for title in titles]
    assert len(set(ids)) == len(titles)
    assert all(re.fullmatch(r"[a-z0-9-]{12,80}", each) for each in ids)
    assert [cli("show", each)["title"] for each in ids] == titles


def test_a_memory_is_named_by_a_prefix_or_its_slug(cli):
    first, second = (cli("add", title)["id"] for title in ("Use pnpm", "Use pnpm workspaces"))
    assert cli("show", "use-pnpm")["id"] == first
    assert cli("show", second[:-4])["id"] == second
    assert cli.error("show", "use-p")["code"] == "ambiguous"
    for command in (["show"], ["rm"], ["edit", "--title", "x"]):
        assert f"Did you mean {first}" in cli.error(*command, "use-pmpn")["message"]
