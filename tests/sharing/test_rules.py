"""The rules that hold for every kind, on random homes."""

import json
import random

import pytest

from agentmem.adapters import registry
from tests.support.setups import (
    MANUAL,
    SIX,
    TOKEN,
    add_agents,
    add_json,
    deny,
    skill,
    subagent,
    tree,
)

FOLDERS = (".claude", ".codex", ".gemini", ".qwen", ".agents", ".copilot")
INSTRUCTIONS = (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", ".qwen/AGENTS.md")


def furnish(home, chance):
    """Give random agents random items, of which some clash, are manual-only or hold a secret."""
    add_agents(home, *SIX, *chance.sample(registry.NAMES[6:], chance.randrange(3)))
    for number in range(5):
        header, name = chance.choice(["", "", MANUAL]), f"item-{number}"
        for folder in chance.sample(FOLDERS, chance.choice([1, 1, 2])):
            body = chance.choice(["One\n", "One\n", "Two\n", f"Use {TOKEN}\n"])
            skill(home, f"{folder}/skills", name, header, body)
        for folder in chance.sample([".claude", ".qwen"], chance.choice([1, 2])):
            body = chance.choice(["One\n", "One\n", "Two\n", f"Use {TOKEN}\n"])
            subagent(home, f"{folder}/agents", name, body=body)
            home.write(
                home.path / folder / f"commands/do-{name}.md",
                f"---\ndescription: D\n{header}---\n{body}",
            )
    for name in chance.sample(INSTRUCTIONS, chance.randrange(3)):
        home.write(home.path / name, f"The instructions in {name}.\n")
    deny(home, "Bash(sudo *)", f"Bash(login {TOKEN} *)")
    servers = {"docs": {"command": "git"}, "leaky": {"command": "git", "env": {"KEY": TOKEN}}}
    add_json(home.path / ".claude.json", mcpServers=servers)


def random_share(chance):
    words = ["share", "--yes"]
    words += chance.choice([[], ["--from", chance.choice(SIX)]])
    return words + chance.choice([[], [], ["--to", ",".join(chance.sample(SIX, 2))]])


def by_state(cli, state):
    return {
        (i["kind"], i["name"], i["agent"]) for i in cli("status")["items"] if i["state"] == state
    }


def contents(home):
    return [value[1] for value in tree(home).values() if isinstance(value, tuple) and value[1]]


@pytest.fixture(params=range(6))
def chance(request, home, either_way):
    chance = random.Random(request.param)
    furnish(home, chance)
    return chance


def test_sharing_doubles_nothing_widens_nothing_and_copies_no_secret(home, cli, chance):
    original, twice, offered = tree(home), by_state(cli, "twice"), by_state(cli, "on")
    offered |= by_state(cli, "differs")
    manual = {
        name.split("/")[-2].removeprefix("do-")
        for name, value in original.items()
        if name.endswith("SKILL.md") and MANUAL.encode() in value[1]
    }
    secrets = sum(TOKEN.encode() in data for data in contents(home))
    for words in (random_share(chance) for _ in range(3)):
        done = cli.run(*words)
        assert "bug in agentmem" not in done.err and TOKEN not in done.out + done.err
        once = tree(home)
        cli.run(*words)
        assert tree(home) == once
        assert by_state(cli, "twice") <= twice
        gained = by_state(cli, "on") - offered
        assert not [
            each
            for each in gained
            if each[0] in ("skills", "commands") and each[1].removeprefix("do-") in manual
        ]
        assert sum(TOKEN.encode() in data for data in contents(home)) == secrets
    for _ in range(3):
        cli("undo", "--yes")
    assert tree(home) == original


def test_no_edit_is_lost_to_share_apply_or_undo(home, cli, chance):
    marks = []
    for step in range(8):
        cli.run("setup", "export", home.root / "out")
        words = chance.choice(
            [
                random_share(chance),
                random_share(chance),
                ["undo", "--yes"],
                ["setup", "apply", home.root / "out", "--yes"],
            ]
        )
        assert "bug in agentmem" not in cli.run(*words).err
        assert all(any(mark in data for data in contents(home)) for mark in marks), words
        texts = [
            name
            for name, value in tree(home).items()
            if name.endswith(".md") and isinstance(value, tuple) and "agentmem.md" not in name
        ]
        for name in chance.sample(sorted(texts), 3):
            marks.append(f"edit {step} of {name}".encode())
            with open(home.path / name, "ab") as file:
                file.write(b"\n" + marks[-1] + b"\n")


def test_a_plan_names_each_item_that_an_agent_will_still_lack(home, cli, chance):
    planned = json.loads(cli.run("--json", "share", "--dry-run").out)
    named = {(each["kind"], each["name"]) for each in planned["skipped"]}
    named |= {(each["kind"], each["name"]) for each in planned["changed"] if each["notes"]}
    cli.run("share", "--yes")
    lacking = [i for i in cli("status")["items"] if i["state"] == "missing" and i["fix"]]
    assert {(each["kind"], each["name"]) for each in lacking} <= named
