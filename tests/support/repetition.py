"""Feeds a parser long runs of its own syntax. A quadratic case would take minutes on each."""

import sys

from agentmem.adapters.events import Event
from agentmem.base.host import Host
from agentmem.base.secrets import redact
from agentmem.guards.tool_effects import effects_of
from agentmem.store.context.markup import escape_tags
from agentmem.store.format.reader import parse_memory
from agentmem.store.globs import covers


def runs(*units):
    return [unit * (100_000 // len(unit)) for unit in units]


def front_matter():
    for run in runs(*" a\"'\\[{,\n", " #", "a, ", "- ", "\n a", "\na: b", "<<<<<<<\n"):
        for key in ("title: x", "files: [", "tags:", "date: ", ""):
            parse_memory(f"---\n{key}{run}x\n---\n{run}x".encode(), "a.md", "team")


def secrets():
    for run in runs(
        "a",
        "< ",
        "eyJ-",
        "sk-",
        "://a:",
        "password=",
        "token: a.",
        "Bearer ",
        "mysql ",
        'password="',
        "password for ",
        "aB3_",
        "a/",
        "key aB3dE5gH7jK9 ",
        "-----BEGIN PRIVATE KEY-----",
    ):
        escape_tags(redact(run))


def shell():
    for run in runs(
        *"'\"(\\",
        "a ",
        "${",
        "<<a ",
        "<<a\n",
        "cd a;",
        "A=$A$A;",
        "rm a ",
        "sh -c ",
        "sudo ",
        "{a,b}",
    ):
        for start in ("A=a; rm ", "A=a; "):
            effects_of(Host.current(), Event("pre-tool", command=start + run))


def globs():
    for run in runs("*a", "**/", "{a,b}", "?", "a/"):
        covers(run + "b", "a" * 200 + "/a" * 100)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
