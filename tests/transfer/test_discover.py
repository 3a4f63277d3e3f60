import json
import os

import pytest

from agentmem.base.errors import AgentmemError
from agentmem.cli.commands.share.transfer import found_elsewhere, import_found
from tests.support.home import AGENTMEM
from tests.support.imports import lay_out, run, skipped, stored

FOLDERS = ("basic-memory", "claude-code", "serena", "cursor", "llmmemory")
posix = pytest.mark.skipif(os.name == "nt", reason="needs symlinks and a POSIX terminal")


def test_with_no_path_it_previews_and_imports_only_when_told(home):
    assert found_elsewhere(home.host) == []
    assert "Found no memories" in run(home.host, "import").view
    for name in (*FOLDERS, "claude-mem"):
        lay_out(home, name)
    preview = home.run("import")
    assert preview.returncode == 0
    assert "Would import 16 memories and 4 links" in preview.stdout
    assert "--yes" in preview.stdout
    assert len(found_elsewhere(home.host)) == 6
    assert "2 memories in .serena/memories (serena)" in found_elsewhere(home.host)
    assert not (home.path / ".agentmem").exists()

    assert import_found(home.host).data["imported"] == 16
    assert {memory.scope for memory in stored(home.host).values()} == {"local"}
    assert found_elsewhere(home.host) == []
    assert found_elsewhere(home.host._replace(cwd=home.repository("other"))) == []


@posix
@pytest.mark.parametrize(("key", "total"), [("y", 2), ("n", 0)])
def test_in_a_terminal_it_asks(home, key, total):
    import pexpect

    lay_out(home, "cursor")
    with pexpect.spawn(str(AGENTMEM), ["import"], env=home.env, cwd=home.project) as terminal:
        terminal.expect("(?s)Would import 2 memories.*Import them")
        terminal.sendline(key)
        terminal.expect(pexpect.EOF)
    assert len(stored(home.host)) == total


def test_a_worktree_finds_what_claude_code_keeps_for_the_main_checkout(home):
    lay_out(home, "claude-code")
    home.commit()
    home.git("worktree", "add", "-q", home.path / "tree")
    assert len(found_elsewhere(home.host._replace(cwd=home.path / "tree"))) == 1


def test_a_broken_source_does_not_hide_the_others(home):
    home.write(home.path / ".claude-mem" / "claude-mem.db", "not a database" * 100)
    lay_out(home, "cursor")
    result = run(home.host, "import", "--yes")
    assert result.data["imported"] == 2
    assert "cannot be read" in skipped(result)["claude-mem.db"]


def test_another_projects_folder_gives_its_stores_and_not_its_docs(home):
    lay_out(home, "serena")
    home.write("docs/guide.md", "A guide.")
    other = home.host._replace(cwd=home.repository("other"))
    run(other, "import", home.project)
    assert set(stored(other)) == {"Money", "billing/rounding"}


@posix
@pytest.mark.parametrize(
    ("link", "target"),
    [
        (".cursorrules", "private/notes.md"),
        (".cursor", "private"),
        (".cursor/rules", "private/rules"),
        (".cursor/rules/a.mdc", "private/notes.md"),
        (".cursor/rules/more", "private/rules"),
        (".serena/memories/topic", "private"),
        (".serena/memories", "private"),
        (".llmmemory/memories/a.md", "private/notes.md"),
        (".cursorrules", "code/shop/.env"),
        (".serena/memories/git", "code/shop/.git"),
    ],
)
def test_a_symlink_out_of_a_clone_is_refused(home, link, target):
    for path in (
        "private/notes.md",
        "private/rules/a.mdc",
        "code/shop/.env",
        "code/shop/.git/a.md",
    ):
        home.write(home.path / path, "My diary")
    (home.project / link).parent.mkdir(parents=True, exist_ok=True)
    (home.project / link).symlink_to(home.path / target)
    other = home.host._replace(cwd=home.repository("other"))
    assert "symlink" in run(home.host, "import", "--yes").view
    assert "symlink" in run(other, "import", home.project).view
    try:
        said = json.dumps(run(other, "import", home.project / link.split("/")[0]).data)
    except AgentmemError as error:
        said = str(error)
    assert "symlink" in said
    assert stored(home.host) == stored(other) == {}


@posix
def test_symlinks_within_the_repository_are_followed_and_loops_end(home):
    home.write("docs/style.md", "Use tabs.")
    home.write("docs/topic/money.md", "Use cents.")
    (home.project / ".cursorrules").symlink_to("docs/style.md")
    (home.project / ".serena/memories").mkdir(parents=True)
    (home.project / ".serena/memories/topic").symlink_to("../../docs/topic")
    (home.project / ".serena/memories/loop").symlink_to(".")
    os.mkfifo(home.project / ".serena/memories/pipe.md")
    result = run(home.host, "import", "--yes")
    assert set(stored(home.host)) == {"Cursor rules", "topic/money"}
    assert "not a regular file" in skipped(result)["pipe.md"]
