"""A lived-in Claude Code, and what tests ask about a person's items."""

import json
import os
import stat
from pathlib import Path

import pytest

from agentmem.adapters import registry

SIX = ("claude", "codex", "gemini", "opencode", "copilot", "qwen")
TOKEN = "ghp_Zq7Lw2Xk9Rt4Bn6Vm1Pc8Hd3Js5Fy0Ga"
PERSONAL = "Answer in British English, and never apologise."
MANUAL = "disable-model-invocation: true\n"
needs_links = pytest.mark.skipif(os.name == "nt", reason="needs links and file modes")


def add_agents(home, *names):
    """Make these agents look installed."""
    for name in names:
        folder = registry.get(name).folders(home.host)[0]
        folder.mkdir(parents=True, exist_ok=True)
        if name in ("copilot", "gemini"):  # their folders alone may be an editor's
            file = folder / ("config.json" if name == "copilot" else "settings.json")
            if not file.exists():
                file.write_text("{}\n")


def skill(home, folder, name, header="", body="Do the thing.\n"):
    """Write a skill below the home folder, or below an absolute one. Return its folder."""
    text = f"---\nname: {name}\ndescription: All about {name}\n{header}---\n\n{body}"
    return home.write(home.path / folder / name / "SKILL.md", text).parent


def subagent(home, folder, name, header="", body="Review the change.\n"):
    text = f"---\nname: {name}\ndescription: Ask {name} for a review\n{header}---\n\n{body}"
    return home.write(home.path / folder / f"{name}.md", text)


def add_json(path, **keys):
    """Put keys at the start of a JSON file, which may have comments, or may not exist."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = path.read_text() if path.exists() else "{}"
    comma = "" if text.strip() == "{}" else ","
    path.write_text(text.replace("{", json.dumps(keys)[:-1] + comma, 1))


def deny(home, *rules, file=".claude/settings.json"):
    path = home.path / file
    settings = json.loads(path.read_text()) if path.exists() else {}
    settings.setdefault("permissions", {})["deny"] = list(rules)
    home.write(path, json.dumps(settings, indent=2))


def live_in(home):
    """Give Claude Code one or two items of each kind."""
    notes = skill(home, ".claude/skills", "notes", body="Run scripts/collect.sh.\n")
    script = home.write(notes / "scripts/collect.sh", "#!/bin/sh\necho collected-the-notes\n")
    if os.name != "nt":
        script.chmod(0o755)
    skill(home, ".claude/skills", "deploy", MANUAL, "Ship it.\n")
    home.write(home.path / ".claude/CLAUDE.md", f"# Me\n\n{PERSONAL}\n")
    subagent(home, ".claude/agents", "auditor", "tools: Read, Grep, Glob\nmodel: inherit\n")
    subagent(home, ".claude/agents", "tester", body="Write the missing tests.\n")
    command = "---\ndescription: Mend a ticket\n---\n\nMend the ticket $ARGUMENTS now.\n"
    home.write(home.path / ".claude/commands/mend.md", command)
    deny(home, "Bash(mkdir *)", "Read(./.env)", "Edit(db/schema.sql)", "mcp__tracker__drop")


def states(cli, kind, name, scope=None):
    """An item's state in each agent."""
    items = cli("status", "--kind", kind)["items"]
    return {
        i["agent"]: i["state"] for i in items if i["name"] == name and scope in (None, i["scope"])
    }


def item(cli, kind, name, agent):
    items = cli("status", "--kind", kind)["items"]
    (found,) = (each for each in items if (each["name"], each["agent"]) == (name, agent))
    return found


def skips(result):
    """The reason of each skip, by the item's name and the agent's."""
    return {
        (s["name"], agent): s["reason"] for s in result["skipped"] for agent in s["agents"] or [""]
    }


def notes(result, name):
    return " ".join(
        note for each in result["changed"] if each["name"] == name for note in each["notes"]
    )


def tree(home):
    """Every file, link and folder with its mode, apart from git's and agentmem's own state."""
    own = (home.host.state_dir, home.host.cache_dir)
    found = {}
    for folder, folders, files in os.walk(home.path):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (Path(folder, name) for name in (*folders, *files)):
            if any(path.is_relative_to(each) or each.is_relative_to(path) for each in own):
                continue
            if path.is_symlink():
                value = os.readlink(path)
            else:
                value = stat.S_IMODE(path.stat().st_mode), path.is_file() and path.read_bytes()
            found[path.relative_to(home.path).as_posix()] = value
    return found
