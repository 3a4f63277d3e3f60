"""A source keeps its status and its context, and is given only if its own agent would load it."""

import json

import pytest

from tests.rules.test_linked import QUESTION, RULE, given, reads

FILLER = "".join(f"## Topic {n}\n\n{f'Sentence about subject{n}. ' * 30}\n\n" for n in range(3))
OPTIONS = (
    "## Rejected alternatives\n\n### Brokers\n\n#### RabbitMQ\n\nRoute invoices by exchange.\n"
)
BOTH_WAYS = pytest.mark.parametrize("way", ["linked", "imported"])


@pytest.fixture(autouse=True)
def on(cli):
    cli("sources", "on")


def memories(cli, way, path):
    if way == "imported":
        cli("import", path)
    return cli("list", "--scope", "linked" if way == "linked" else "local")["memories"]


@BOTH_WAYS
def test_a_record_is_judged_by_its_own_status(cli, home, way):
    home.write("docs/adr/0001-a.md", "# A\n\n**Status:** Accepted\n**Superseded by:** N/A\n")
    home.write(
        "docs/adr/0002-b.md", "# B\n\n| Date | Status |\n|-|-|\n| 2024 | Superseded by 3 |\n"
    )
    home.write("docs/adr/0003-c.md", "# C\n\n## Status\n\nAccepted\n<!--\nSuperseded by 4\n-->\n")
    assert sorted(each["title"] for each in memories(cli, way, "docs/adr")) == ["A", "C"]


@BOTH_WAYS
@pytest.mark.parametrize(
    "opening",
    ["# Use Kafka\n\n## Status\n\nProposed", "---\nstatus: proposed\n---\n# Use Kafka"],
)
def test_each_section_keeps_the_status_and_its_headings(cli, home, way, opening):
    home.write("docs/adr/0007-kafka.md", f"{opening}\n\n{FILLER}{OPTIONS}")
    found = memories(cli, way, "docs/adr")
    assert len(found) > 3 and all(m["title"].startswith("Proposed: Use Kafka") for m in found)
    context = given(cli, "codex", prompt="route invoices by exchange with RabbitMQ")
    assert "Proposed: Use Kafka: Rejected alternatives > Brokers > RabbitMQ" in context
    assert "status: proposed." in context.lower()


@BOTH_WAYS
def test_a_short_record_keeps_the_status_of_its_front_matter(cli, home, way):
    home.write(
        "docs/decisions/kafka.md", "---\ntitle: Use Kafka\nstatus: draft\n---\nIt is fast.\n"
    )
    (memory,) = memories(cli, way, "docs/decisions")
    assert (memory["title"], memory["description"]) == ("Draft: Use Kafka", "Status: draft.")


@BOTH_WAYS
def test_a_rule_keeps_its_headings_beside_its_description(cli, home, way):
    text = f"---\ndescription: Style\n---\n# Code\n\n{FILLER}## Never do\n\n### Casts\n\nUse any.\n"
    home.write(".cursor/rules/style.mdc", text)
    (memory,) = [m for m in memories(cli, way, ".cursor/rules") if m["content"] == "Use any."]
    assert all(word in memory["title"] + memory["description"] for word in ("Never do", "Style"))


@BOTH_WAYS
@pytest.mark.parametrize("title", ["", "# log\n\n"])
def test_each_decision_in_a_log_has_its_own_status(cli, home, way, title):
    statuses = ["Superseded by ADR-2", "Accepted", "Proposed"]
    entries = (
        f"## ADR-{n}\n\n**Status:** {status}\n\n### Decision\n\nUse queue{n}.\n\n"
        for n, status in enumerate(statuses, 1)
    )
    home.write("docs/decisions/log.md", title + "".join(entries))
    found = [m for m in memories(cli, way, "docs/decisions") if "queue" in m["content"]]
    assert {m["content"]: m["title"] for m in found} == {
        "Use queue2.": "log: ADR-2 > Decision",
        "Use queue3.": "Proposed: log: ADR-3 > Decision",
    }


def test_a_rule_is_not_merged_into_a_proposal_that_quotes_it(cli, home):
    home.write("AGENTS.md", f"# Money\n{RULE}.\n")
    home.write("docs/adr/0002-floats.md", f"# Floats\n\nStatus: Proposed\n\nDrop:\n\n> {RULE}.\n")
    assert sorted(cli.titles("list", "--scope", "linked")) == ["Money", "Proposed: Floats"]


@BOTH_WAYS
@pytest.mark.parametrize("name", ["CLAUDE.md", ".cursor/rules/all.mdc"])
def test_a_comment_is_no_rule_unless_it_is_in_code(cli, home, way, name):
    rules = (
        "Use tabs. <!-- or floats -->\n\n<!--\n# Old\n\nUse floats.\n-->\n\nWrite `<!-- toc -->`."
    )
    home.write(name, f"---\nalwaysApply: true\n---\n# Style\n{rules}\n")
    (memory,) = memories(cli, way, name)
    assert "floats" not in json.dumps(memory) and "`<!-- toc -->`" in memory["content"]


def test_an_agent_has_what_its_file_holds_outside_comments(cli, home):
    home.write("AGENTS.md", f"# Money\n{RULE}. <!-- since 2020 -->\n")
    home.write("CLAUDE.md", f"Be brief.\n\n<!--\n@AGENTS.md\n{RULE}.\n-->\n")
    assert [RULE in given(cli, agent, prompt=QUESTION) for agent in ("claude", "codex")] == [1, 0]


@pytest.mark.parametrize(
    ("name", "header", "is_given"),
    [
        (".cursor/rules/money.mdc", "---\ndescription:\nglobs:\nalwaysApply: false\n---\n", False),
        (".cursor/rules/money.mdc", '---\ndescription: ""\nglobs: []\n---\n', False),
        (".cursor/rules/team/money.md", "", False),
        (".cursor/rules/money.mdc", "---\ndescription: Money\n---\n", True),
        (".cursor/rules/money.mdc", "---\nalwaysApply: true\n---\n", True),
        (".claude/rules/money.md", "", True),
        (".github/instructions/money.instructions.md", "", True),
        (".cursorrules", "", True),
    ],
)
def test_a_rule_that_must_be_asked_for_is_left_out(cli, home, name, header, is_given):
    home.write(name, f"{header}# Money\n{RULE}.\n")
    assert (RULE in given(cli, "codex", prompt=QUESTION)) == is_given
    assert ("asked for by name" in cli.run("sources").out) != is_given


def test_a_rule_that_must_be_asked_for_is_imported_only_by_its_path(cli, home):
    home.write(".cursor/rules/money.mdc", f"---\nalwaysApply: false\n---\n{RULE}.\n")
    assert cli.titles("import", "--yes") == []
    assert cli.titles("import", ".cursor/rules/money.mdc") == ["money"]


def test_only_records_are_read_from_a_folder_that_has_their_name(cli, home):
    for name in (
        "crates/adrs/CHANGELOG.md",
        "crates/adrs/book/usage.md",
        "src/decisions/prompt.md",
    ):
        home.write(name, f"# {name}\n\nText of {name}.\n")
    home.write("docs/adr/CONTRIBUTING.md", "# Writing records\n\nNumber them.\n")
    home.write("tests/fixtures/adr/0001-sample.md", "# Sample\n\nStatus: Accepted\n")
    home.write("docs/decisions/queues.md", "# Queues\n\nWe chose Kafka.\n")
    home.write("pay/adr/cents.md", "# Cents\n\n## Decision\n\nCents.\n")
    home.write("pay/adr/0002-euro.md", "# Euro\n\nOnly euro.\n")
    assert sorted(cli.titles("list", "--scope", "linked")) == ["Cents", "Euro", "Queues"]


@BOTH_WAYS
@pytest.mark.parametrize(
    ("folder", "globs"),
    [
        ("", "srv/**,!srv/gen/**"),
        ("", "**/*, !srv/gen"),
        ("", '["!**/*_pb.py"]'),
        ("", "srv/**,!srv/*/*.py,srv/api/*.py"),
        ("srv/", "*.py,!gen/**"),
    ],
)
def test_an_excluded_path_gets_no_rule(cli, home, way, folder, globs):
    home.write(f"{folder}.cursor/rules/money.mdc", f"---\nglobs: {globs}\n---\n# Money\n{RULE}.\n")
    paths = ("srv/gen/a_pb.py", "srv/api/a.py")
    for path in paths:
        home.write(path, "")
    (memory,) = memories(cli, way, f"{folder}.cursor/rules")
    assert [RULE in reads(cli, path) for path in paths] == [False, True]
    assert cli("show", memory["id"])["flags"] == []
