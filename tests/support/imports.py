"""Other tools' stores in a throwaway home, and commands run in this process."""

import re
import shutil
import sqlite3
from contextlib import closing

from agentmem.cli.parser import parse_arguments
from agentmem.cli.registry import COMMANDS
from agentmem.store.store import Filter, Store
from tests.support.home import FIXTURES

IMPORTS = FIXTURES / "imports"
TOKEN = "ghp_" + "q7Zk2" * 8


def run(host, name, *words):
    """A command's Result."""
    command = COMMANDS[name].load()
    return command.run(parse_arguments(name, command, [str(word) for word in words]), host)


def stored(host):
    """Every memory as its file has it, by title."""
    with Store(host) as store:
        return {memory.title: memory for memory in store.stored(Filter(include_expired=True))}


def links_by_title(host):
    memories = stored(host).values()
    titles = {memory.id: memory.title for memory in memories}
    return {(m.title, link.type, titles[link.id]) for m in memories for link in m.links}


def skipped(result):
    return {each["item"]: each["reason"] for each in result.data["skipped"]}


def claude_mem(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript((IMPORTS / "claude-mem.sql").read_text("utf-8"))
    return path


def lay_out(home, name):
    """Put a fixture where its tool would keep it for the home's project."""
    if name == "claude-mem":
        return claude_mem(home.path / ".claude-mem" / "claude-mem.db")
    slug = re.sub("[^A-Za-z0-9]", "-", str(home.project))
    places = {
        "claude-code": home.path / ".claude" / "projects" / slug / "memory",
        "serena": home.project / ".serena" / "memories",
        "cursor": home.project / ".cursor" / "rules",
        "llmmemory": home.project / ".llmmemory" / "memories",
        "basic-memory": home.path / "notes",
    }
    if name == "basic-memory":
        projects = '{"projects": {"main": "~/basic-memory", "Shop": {"path": "~/notes"}}}'
        home.write(home.path / ".basic-memory" / "config.json", projects)
    return shutil.copytree(IMPORTS / name, places[name])
