"""Any set-up goes through the engine: trees, links and modes, owned by their recorded hashes."""

import os
import random
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest
from ruamel.yaml import YAML

import agentmem
from agentmem.adapters import registry
from agentmem.adapters.prompts import Commands
from agentmem.doctor.checks.config import check_entries
from agentmem.installer import apply as applying
from agentmem.installer import atomic_write
from agentmem.installer.engine import agent_job, match_item, written_by
from agentmem.installer.entries.text import FileEntry, LinkEntry
from agentmem.installer.install import install_jobs
from agentmem.installer.kinds.prompts import SlashCommand, below
from agentmem.installer.pending_files import PendingFiles
from agentmem.installer.plan import plan
from agentmem.installer.receipt import (
    InstallOptions,
    Owned,
    Receipt,
    load_receipt,
    save_receipt,
    where_of,
)
from agentmem.installer.targets import target_at
from agentmem.installer.wiring import Survey
from agentmem.sharing.kinds.skill_files import SkillFile
from tests.support.wiring import clean, exact_state, install

CLAUDE = registry.get("claude")
FILES = {
    "SKILL.md": SkillFile(b"---\nname: deploy\n---\nRun the script.\n"),
    "scripts/run.sh": SkillFile(b"#!/bin/sh\n", is_executable=True),
    "assets/logo.png": SkillFile(b"\x89PNG\r\n\x1a\n\x00\xff\xfe"),
    "empty": SkillFile(b""),
}
posix = pytest.mark.skipif(os.name == "nt", reason="needs links and file modes")


class Skill(NamedTuple):
    name: str
    # Its files, or the folder to link to.
    source: dict | Path

    def entries(self, target, by):
        (folder,) = CLAUDE.skills.folders(target)
        tree, common = below(folder, self.name), {"kind": "skills", "folder": folder, "by": by}
        if isinstance(self.source, Path):
            return [LinkEntry(path=tree, content=bytes(self.source), **common)]
        return [
            FileEntry(
                path=below(tree, name), content=content, is_executable=is_executable, **common
            )
            for name, (content, is_executable) in self.source.items()
        ]


DEPLOY = Skill("deploy", FILES)


def jobs(home, skills, name="mine", scope="user"):
    target = target_at(home.host, scope)
    by = Owned(name, where_of(target), "skills/all")

    def edit(files):
        earlier = written_by(files.receipt, name, target).get(by.item, [])
        wanted = [entry for skill in skills for entry in skill.entries(target, by)]
        match_item(files, by.item, wanted, earlier)

    return [agent_job(target, CLAUDE, edit)]


def match(home, *items, **options):
    (result,) = applying.apply(home.host, jobs(home, items, **options))
    return result


@pytest.fixture
def folder(home):
    return home.path / ".claude/skills/deploy"


@pytest.mark.parametrize("scope", ["user", "project"])
def test_a_skill_is_written_once_and_taken_back_whole(home, scope):
    original = exact_state(home.path)
    (planned,) = plan(home.host, jobs(home, [DEPLOY], scope=scope))
    assert match(home, DEPLOY, scope=scope).changes == planned.changes

    folder = (home.path if scope == "user" else home.project) / ".claude/skills/deploy"
    for name, file in FILES.items():
        assert (folder / name).read_bytes() == file.content
        assert os.name == "nt" or os.access(folder / name, os.X_OK) == file.is_executable
    again = match(home, DEPLOY, scope=scope)
    assert (again.error, again.changes) == (None, [])

    match(home, scope=scope)
    assert exact_state(home.path) == original
    assert load_receipt(home.host) == Receipt.empty()


@pytest.mark.parametrize("seed", range(5))
def test_the_folder_follows_any_series_of_versions(home, folder, seed):
    chance, original = random.Random(seed), exact_state(home.path)
    for _ in range(6):
        names = ["SKILL.md", *chance.sample(["a", "b/c", "b/d/e", "é f"], chance.randrange(5))]
        files = {
            n: SkillFile(chance.randbytes(chance.randrange(4)), chance.random() < 0.5)
            for n in names
        }
        assert match(home, Skill("deploy", files)).error is None
        found = {p.relative_to(folder).as_posix(): p for p in folder.rglob("*") if p.is_file()}
        assert {n: p.read_bytes() for n, p in found.items()} == {
            n: f.content for n, f in files.items()
        }
        assert os.name == "nt" or all(
            os.access(found[n], os.X_OK) == files[n].is_executable for n in files
        )
    match(home)
    assert exact_state(home.path) == original


def test_an_edit_is_neither_overwritten_nor_removed(home, folder):
    match(home, DEPLOY)
    (folder / "SKILL.md").write_bytes(b"Mine now.")
    edited = exact_state(home.path)

    assert match(home, Skill("deploy", {"SKILL.md": SkillFile(b"Newer.")})).error.code == "edited"
    assert exact_state(home.path) == edited

    assert "SKILL.md has changed since agentmem wrote it" in match(home).notes[0]
    assert [path.read_bytes() for path in folder.iterdir()] == [b"Mine now."]


def test_the_persons_own_skill_of_that_name_stays_theirs(home, folder):
    home.write(folder / "SKILL.md", "Mine.")
    original = exact_state(home.path)
    assert match(home, DEPLOY).error.code == "foreign"
    assert match(home, Skill("deploy", {"SKILL.md": SkillFile(b"Mine.")})).changes == []
    match(home)
    assert exact_state(home.path) == original


def test_set_ups_leave_each_other_alone(home, folder):
    match(home, DEPLOY)
    mine = exact_state(home.path)
    install(home.host, "claude")
    match(home, name="another")
    clean(home.host)
    assert exact_state(home.path) == mine

    install(home.host, "claude")
    match(home)
    assert os.listdir(home.path / ".claude/commands") == ["agentmem.md"]


@posix
def test_a_link_is_made_moved_and_removed_without_touching_where_it_leads(home, folder):
    first, second = (home.write(home.path / name / "SKILL.md", name).parent for name in "ab")
    original = exact_state(home.path)
    for source in (first, second):
        assert len(match(home, Skill("deploy", source)).changes) == 1
        assert folder.readlink() == source
    assert match(home, Skill("deploy", second)).changes == []
    match(home)
    assert exact_state(home.path) == original


@posix
def test_a_link_replaces_no_folder_and_no_link_of_the_persons(home, folder):
    home.write(folder / "SKILL.md", "Mine.")
    (folder.parent / "linked").symlink_to(folder)
    original = exact_state(home.path)
    for name in ("deploy", "linked"):
        assert match(home, Skill(name, home.project)).error.code == "foreign"
    assert exact_state(home.path) == original


@posix
def test_files_are_not_written_through_a_link_that_the_set_up_made(home, folder):
    source = home.write(home.path / "dotfiles/deploy/notes.md", "Mine.").parent
    match(home, Skill("deploy", source))
    before = exact_state(source)
    assert match(home, DEPLOY).error.code == "foreign"
    assert exact_state(source) == before


@posix
def test_a_link_does_not_pass_for_the_copy_that_would_replace_it(home, folder):
    source = home.write(home.path / "mine/SKILL.md", "Text").parent
    match(home, Skill("deploy", source))
    assert match(home, Skill("deploy", {"SKILL.md": SkillFile(b"Text")})).error
    assert (folder / "SKILL.md").read_text() == "Text"


@posix
@pytest.mark.parametrize("link", ["scripts", "scripts/run.sh"])
def test_nothing_is_written_through_a_link_inside_a_skill(home, folder, link):
    mine = home.path / "mine"
    mine.mkdir()
    (folder / link).parent.mkdir(parents=True)
    (folder / link).symlink_to(mine if link == "scripts" else mine / "run.sh")
    assert match(home, DEPLOY).error.code == "foreign"
    assert list(mine.iterdir()) == []


def test_a_project_inside_an_agents_folder_keeps_its_own_files(home):
    inner = home.repository("../.claude/commands").resolve()
    host = home.host._replace(cwd=inner)
    assert agentmem.install(["claude", "opencode"], scope="project", check=False, host=host).ok
    project_files = exact_state(inner / ".opencode"), exact_state(inner / ".claude")
    assert agentmem.install(["claude"], check=False, host=home.host).ok
    assert agentmem.clean(["claude"], host=home.host).ok
    assert (exact_state(inner / ".opencode"), exact_state(inner / ".claude")) == project_files


@posix
def test_a_failed_write_gives_back_files_and_modes(home, monkeypatch):
    match(home, DEPLOY)
    before, replace_file, calls = exact_state(home.path), atomic_write.replace_file, []

    def fail_once(source, path):
        calls.append(path)
        if len(calls) == 3:
            raise OSError(28, "No space left on device")
        replace_file(source, path)

    monkeypatch.setattr(atomic_write, "replace_file", fail_once)
    flipped = {name: SkillFile(b"New.", not file.is_executable) for name, file in FILES.items()}
    assert match(home, Skill("deploy", flipped)).error
    assert exact_state(home.path) == before


def test_a_crash_between_the_receipt_and_the_files_is_no_edit(home):
    original = exact_state(home.path)
    match(home, DEPLOY)
    newer = Skill("deploy", {"SKILL.md": SkillFile(b"Newer.")})
    old = load_receipt(home.host)
    files = PendingFiles(home.host, load_receipt(home.host))
    jobs(home, [newer])[0].edit(files)
    save_receipt(home.host, old.union(files.receipt))

    assert match(home, newer).error is None
    match(home)
    assert exact_state(home.path) == original


@pytest.mark.parametrize("name", ["../settings.json", "/etc/x", "a/../../b", "."])
def test_a_name_cannot_lead_out_of_its_folder(home, name):
    for skill in (Skill(name, FILES), Skill("deploy", {name: SkillFile(b"x")})):
        assert "cannot be the name" in match(home, skill).error.cause


def test_one_line_in_its_record_gives_an_agent_a_kind(home):
    commands = Commands(lambda target: [target.host.home / ".kiro/commands"], gets_ours=True)
    kiro = registry.get("kiro")._replace(commands=commands)
    (result,) = applying.apply(
        home.host, install_jobs(target_at(home.host, "user"), [kiro], InstallOptions())
    )
    ours = home.path / ".kiro/commands/agentmem.md"
    assert ours in [change.path for change in result.changes]
    ours.unlink()
    (finding,) = check_entries(Survey(target_at(home.host, "user")).wiring(kiro))
    assert finding.detail == "~/.kiro/commands/agentmem.md lacks the command /agentmem"


@pytest.mark.parametrize("text", ["Plain words", "it's: \"so\" # '''", "a\nb\\\x7f\x1b", "no", "é"])
def test_a_commands_text_stays_text_in_each_format(text):
    command = SlashCommand("x", text, f"{text} $ARGUMENTS")
    as_toml = tomllib.loads(command.render(registry.get("gemini").commands))
    assert as_toml == {"description": text, "prompt": f"{text} {{{{args}}}}"}
    _, header, body = command.render(CLAUDE.commands).split("---\n")
    assert (YAML().load(header), body) == ({"description": text}, f"\n{text} $ARGUMENTS")
