"""Links and promotion."""

from pathlib import Path

from tests.support.home import snapshot


def links(cli, ref):
    return [(x["type"], x["direction"], x["id"][11:]) for x in cli("show", ref)["links"]]


def test_a_link_shows_from_both_ends_and_goes_with_either(cli):
    cli("add", "Alpha")
    cli("add", "Beta")
    cli("link", "alpha", "beta", "--type", "depends on: it, really")
    assert links(cli, "alpha") == [("depends on: it, really", "out", "beta")]
    assert links(cli, "beta") == [("depends on: it, really", "in", "alpha")]

    cli("rm", "beta")
    cli("add", "Beta", "another memory with the old title")
    assert links(cli, "alpha") == []
    cli("restore", "beta")
    assert len(links(cli, "alpha")) == 1

    cli("unlink", "beta", "alpha")
    assert links(cli, "alpha") == links(cli, "beta") == []
    assert "no link" in cli.error("unlink", "beta", "alpha")["message"]


def test_a_team_file_never_names_a_private_memory(home, cli):
    cli("add", "Shared", "--team")
    cli("add", "Confidential")
    cli("add", "Draft")
    cli("link", "shared", "confidential", "--type", "extends")
    cli("link", "draft", "confidential", "--type", "contradicts")
    cli("link", "draft", "shared")
    assert cli("promote", "draft")["scope"] == "team"
    cli("restore", "draft")

    assert "confidential" not in repr(snapshot(home.project)).lower()
    assert links(cli, "confidential") == [
        ("contradicts", "in", "draft"),
        ("extends", "in", "shared"),
    ]
    assert ("related", "out", "shared") in links(cli, "draft")


def test_promote_moves_to_the_team_and_copies_to_global(home, cli):
    local = Path(cli("add", "Alpha")["path"])
    local.write_text(local.read_text().replace("---\n", "---\nowner: me # mine\n", 1))
    assert "owner: me # mine" in Path(cli("promote", "alpha")["path"]).read_text()
    assert not local.exists()

    cli("promote", "alpha", "--to", "global")
    assert sorted(m["scope"] for m in cli("list")["memories"]) == ["global", "team"]
    assert cli.at(home.repository("other")).titles("list") == ["Alpha"]
    assert cli("show", "global:alpha")["scope"] == "global"
    assert "already" in cli.error("promote", "alpha")["message"]


def test_superseding_the_other_way_corrects_the_link(cli):
    cli("add", "Alpha")
    cli("add", "Beta")
    cli("link", "alpha", "beta", "--type", "supersedes")
    cli("link", "beta", "alpha", "--type", "supersedes")
    assert links(cli, "beta") == [("supersedes", "out", "alpha")]
