"""The status of a decision record, in the forms that templates and people give it."""

import random

import pytest

from agentmem.rules.decisions import read_record
from agentmem.rules.kinds import classify

BODY = "\n\n## Context\n\nWe need a queue.\n\n## Decision\n\nUse Kafka.\n"
COLUMNS = "| Date | Status | Deciders |\n|---|---|---|\n"
FIELDS = "| | |\n|---|---|\n"


def status(opening, path="docs/adr/0007-kafka.md"):
    """The opening goes below the title, unless it has front matter or a title of its own."""
    title = "" if opening.startswith(("---", "# ")) else "# 7. Use Kafka\n\n"
    return read_record(path, title + opening + BODY).status


HOLDING = [
    "",
    "**Status:** Accepted\n**Supersedes:** N/A\n**Superseded by:** N/A",
    "- Status: accepted\n- Superseded by: —",
    "Status: Accepted\nSuperseded by:\nDate: 2024-01-02",
    "Status: Accepted\n\nSuperseded by: [ADR-XXXX] (if applicable)",
    "> **Status:** Accepted · **Superseded by:** _(none)_",
    "## Status\n\nAccepted\n\n**Superseded by:** none yet",
    "## Status\n\nAccepted\n\n## Superseded by\n\nNothing.",
    "## Status\n\nAccepted\n\nThis keeps the queue of ADR 3, which was\nsuperseded by ADR 5.",
    "## Status\n\nAccepted. We mark ADR 3 as\nSuperseded by ADR 7.",
    "Status: Accepted\n\nThe cron job is\nsuperseded by the queue.",
    "Status: Accepted, and ADR 3 is now\nsuperseded by ADR 7",
    "## Status\n\nAccepted\n\nSupercedes [3. Use cron (deprecated)](0003-cron.md)",
    "## Status\n\nAccepted (supersedes ADR 3, now deprecated)",
    "## Status\n\nAccepted. Rejected options are below.",
    "## Status\n\nAccepted\n\nSuperseded in part by ADR 9",
    "## Status\n\nAccepted; superseded by ADR 9 (partially)",
    "## Status\n\nProposed → Accepted",
    "## Status\n\n~~Rejected~~ Accepted",
    "## Status\n\n- [x] Accepted\n- [ ] Superseded",
    "## Status\n\nAccepted\n\n[//]: # (Rejected, Superseded)",
    "Status: Accepted\n\n```\nStatus: Rejected\n```",
    "## Options\n\n### RabbitMQ\n\nStatus: rejected",
    "## Options\n\n### RabbitMQ\n\n#### Status\n\nRejected",
    "| Option | Status |\n|---|---|\n| SQS | Rejected |\n| Kafka | Chosen |",
    "Status: Accepted\n\n| Earlier record | Status |\n|---|---|\n| ADR 3 | Superseded by 7 |",
    FIELDS + "| Status | Approved |\n| Superseded by | N/A |",
    "| Status | Superseded by |\n|---|---|\n| Accepted | - |",
    "---\nstatus: accepted\nsuperseded_by: null\n---\n# Use Kafka",
    "---\n# status: rejected\ndate: 2024-01-02\n---\n# Use Kafka",
    "# 7. Remove deprecated queues (rejected messages too)",
    "# Keep soft-deleted (archived) projects for 30 days",
    "# Order states: cancelled\n\nStatus: Accepted",
    "Status: Accepted\nSuperseded by: Currently none",
    "Status: Accepted\nSuperseded by: [ADR number, if applicable]",
    "- Status: accepted\n- Superseded by [xxx](yyyymmdd-xxx.md)",
    "## Status\n\nAccepted, replaced 0003.",
    "| Date | Status |\n|---|---|\n| 2020-01-02 | Rejected |\n| 2021-01-02 | Accepted |",
]
ENDED = [
    "Date: 2024-01-02\n\n## Status\n\nSuperceded by [9. Use SQS](0009-sqs.md)\n\nAmends [3](3.md)",
    "## Status\n\nAccepted\n\nSuperseded by [9. Use SQS](0009-sqs.md)",
    "## Status\n\nAccepted\nSuperseded by ADR 9",
    "## Status\n\nAccepted\n\nSuperseded by:\n\n- [ADR 9](0009.md)",
    "Status\n------\n\n⌛ Superseded",
    "## 1. Status\n\nReverted by [a vote](https://example.com)",
    "## Status: Deprecated",
    "## Summary\n\n### Status\n\nWithdrawn",
    "## Status\n\n~~Accepted~~ Superseded",
    "## Status\n\nAccepted 2023-01-02, superseded 2024-03-04",
    "## Status\n\nAccepted → Deprecated",
    "## Status\n\n- 2023-01-02: Accepted\n- 2024-03-04: Superseded by ADR 9",
    "* Status: superseded by [ADR-0009](0009-sqs.md)\n* Deciders: Ann",
    "- Status: rejected\n- Date: 2024-01-02",
    "**Status**\n\nRejected",
    "**Date:** 2024-01-02 **Status:** Rejected",
    "Date: 2024-01-02 | Status: Rejected",
    "**Status:** Accepted\n**Superseded by:** [ADR 9](0009.md)",
    "> [!WARNING]\n> This decision has been superseded by ADR 9.\n\nStatus: Accepted",
    "Status: accepted\n\n## Links\n\n* Superseded by [ADR 9](0009.md)",
    COLUMNS + "| 2024-01-02 | Superseded by [ADR 9](0009.md) | Ann |",
    COLUMNS + "| 2023-01-02 | Accepted | Ann |\n| 2024-01-02 | Deprecated | Ann |",
    "| Status | Date |\n|---|---|\n| **Superseded by** ADR 9 | 2024-01-02 |",
    "| Status | Rejected |\n|---|---|\n| Date | 2024-01-02 |",
    "## Metadata\n\n" + FIELDS + "| **Status** | Deprecated |",
    "<table><tr><th>Status</th><td>Rejected</td></tr></table>",
    '---\nstatus: "superseded by ADR-0009"\n---\n# Use Kafka',
    '---\nstatus: Accepted\nsuperseded_by: ["0009"]\n---\n# Use Kafka',
    "---\ntitle: '[DEPRECATED] Use Kafka'\n---",
    "# 7. Use Kafka (superseded)",
    "- Status: superseded by [Link shortener v2](20240102-link-shortener.md)",
    "## Status\n\nSuperseded by [No ORM in services](no-orm.md)",
    "## Status\n\nAccepted\n\nSuperseded by [this one](0009-x.md)",
    "## Status\n\nAccepted on 2020-01-01\nsuperseded by ADR-9",
    "| Date | Status |\n|---|---|\n| 2021-01-02 | Deprecated |\n| 2020-01-02 | Accepted |",
    '+++\nstatus = "superseded"\ndate = 2024-01-02\n+++',
]


@pytest.mark.parametrize("opening", HOLDING)
def test_a_decision_holds(opening):
    found = status(opening)
    assert (found.ended, found.caveat) == ("", "")


@pytest.mark.parametrize("opening", ENDED)
def test_a_decision_has_ended(opening):
    assert status(opening).ended


@pytest.mark.parametrize(
    ("opening", "caveat"),
    [
        ("## Status\n\n*Proposed*", "Proposed"),
        ("## Status\n\nProposed. Accepted once the trial ends.", "Proposed"),
        ("- Status: draft", "Draft"),
        ("---\nstatus: on hold\n---\n# Use Kafka", "On hold"),
        ('---\nstatus: "{proposed | rejected | accepted}"\n---\n# Use Kafka', "Unclear status"),
        ("## Status\n\n{Deprecated|Proposed|Accepted}", "Unclear status"),
        ("# 7. Use Kafka\n\n# Changes\n\n## Status\n\nIn review", "In review"),
        ("| Status | Owner |\n|---|---|\n| Proposed (2024) | Ann |", "Proposed"),
        ("## Status\n\nPartly superseded", "Partly superseded"),
    ],
)
def test_a_decision_is_open(opening, caveat):
    found = status(opening)
    assert (found.ended, found.caveat) == ("", caveat)


def test_a_folder_can_give_the_status():
    assert status("", "docs/adr/rejected/0007-kafka.md").ended == "rejected"
    assert status("", "docs/adr/proposed/0007-kafka.md").caveat == "Proposed"
    assert not status("", "archive/docs/adr/0007-kafka.md").ended


def test_what_is_said_of_an_option_never_changes_the_status():
    draw = random.Random(3)
    others = [each for each in HOLDING + ENDED if "#" not in each and "\n---" not in each]
    for _ in range(60):
        opening, noise = draw.choice(HOLDING + ENDED), "\n\n".join(draw.choices(others, k=3))
        assert status(f"{opening}\n\n## Considered options\n\n{noise}") == status(opening)


@pytest.mark.parametrize(
    ("name", "is_record"),
    [
        ("0007-use-one-email-template.md", True),
        ("0008-queue/README.md", True),
        ("0000-my-template.md", False),
        ("0001-adr-template.md", False),
        ("2024/README.md", False),
    ],
)
def test_a_number_tells_a_record_from_a_template_or_an_index(name, is_record):
    assert bool(classify(f"docs/adr/{name}")) == is_record
