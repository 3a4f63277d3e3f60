"""Searching other projects."""


def test_search_across_projects_needs_the_allow_list(home, cli):
    for name in ("billing", "private"):
        cli.at(home.repository(name))("add", f"Retry webhooks in {name}", "--files", "x.py")
    assert "search.projects" in cli.error("search", "webhooks", "--all-projects")["message"]

    cli("config", "search.projects", "billing")
    [found] = cli("search", "webhooks", "--all-projects")["memories"]
    assert (found["title"], found["flags"]) == ("Retry webhooks in billing", [])
    assert found["project"].startswith("billing-")
    assert cli.titles("search", "webhooks") == []
