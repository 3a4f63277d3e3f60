"""The docs say what the product does."""

import os
import re
import shlex

import pytest

from agentmem.cli.parser import parse_arguments, split_command
from agentmem.cli.registry import COMMANDS
from scripts import reference
from tests.support.home import REPOSITORY

README = REPOSITORY / "README.md"
DOCS = sorted((REPOSITORY / "docs").glob("*.md"))
PAGES = [README, REPOSITORY / "CONTRIBUTING.md", REPOSITORY / "CHANGELOG.md", *DOCS]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_reference_pages_are_those_of_the_real_commands_tools_and_settings():
    stale = [p.name for p, text in reference.pages().items() if p.read_text("utf-8") != text]
    assert stale == [], "run python -m scripts.reference"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)\)", README.read_text("utf-8")))
    assert listed == {page.name for page in DOCS}


@every_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def test_every_command_shown_is_one_that_parses():
    pages = [README, *DOCS]
    shown = "".join(text for page in pages for text in blocks(page, "(?:sh|console)"))
    lines = re.findall(r"(?m)^(?:\$ )?agentmem (?! )([^>|\n]*)", shown.replace("\\\n", ""))
    assert len(lines) > len(COMMANDS)  # the reference alone has an example of each
    for line in lines:
        name, words = split_command(shlex.split(line, comments=True))
        parse_arguments(name, COMMANDS[name].load(), words)


@pytest.mark.skipif(os.name == "nt", reason="the examples are for a POSIX shell")
def test_the_readmes_examples_print_what_it_shows(home):
    def alike(text):
        return re.sub(r"\d{4}-\d\d-\d\d", "DATE", text).split()

    for agent in ("claude", "codex"):
        (home.path / f".{agent}").mkdir()
        home.write(home.bin / agent, "#!/bin/sh\n").chmod(0o755)  # capture needs it on PATH
    home.write("package.json", "{}")
    home.write("db/schema.sql", "")
    examples = re.findall(
        r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(README, "console"))
    )
    assert len(examples) > 4
    for command, shown in examples:
        done = home.spawn(["sh", "-c", command])
        assert (done.returncode, done.stderr) == (0, ""), command
        assert alike(done.stdout) == alike(shown), command
