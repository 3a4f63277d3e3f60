"""Where a shared skill goes, and who gets it."""

import json
import os
import shutil

import pytest

from tests.support.home import needs_git
from tests.support.setups import (
    MANUAL,
    SIX,
    TOKEN,
    add_agents,
    add_json,
    item,
    needs_links,
    notes,
    skill,
    skips,
    states,
    tree,
)

pytestmark = pytest.mark.usefixtures("six")
ALL_ON = dict.fromkeys(SIX, "on")


@needs_links
def test_one_real_folder_and_a_link_for_the_agent_that_does_not_read_there(home, cli):
    skill(home, ".claude/skills", "notes")
    assert states(cli, "skills", "notes")["codex"] == "missing"
    cli("share", "skills", "--yes")
    found = {name: value for name, value in tree(home).items() if name.endswith("/notes")}
    assert found.keys() == {".agents/skills/notes", ".claude/skills/notes"}
    assert found[".claude/skills/notes"] == "../../.agents/skills/notes"
    assert states(cli, "skills", "notes") == ALL_ON


@pytest.mark.parametrize("owner", [".codex", ".gemini", ".qwen", ".agents", ".config/opencode"])
def test_it_can_come_from_any_agent(home, cli, either_way, owner):
    skill(home, f"{owner}/skills", "notes")
    cli("share", "--yes")
    assert states(cli, "skills", "notes") == ALL_ON


def test_named_agents_get_it_and_no_other_until_it_is_shared_with_all(home, cli, either_way):
    skill(home, ".claude/skills", "notes")
    cli("share", "skills", "notes", "--to", "codex,qwen", "--yes")
    having = [agent for agent, state in states(cli, "skills", "notes").items() if state == "on"]
    assert having == ["claude", "codex", "opencode", "qwen"]
    cli("share", "--yes")
    assert states(cli, "skills", "notes") == ALL_ON


def test_a_manual_only_skill_is_offered_to_no_model(home, cli, either_way):
    skill(home, ".claude/skills", "deploy", MANUAL)
    assert "offers it to the model" in item(cli, "skills", "deploy", "opencode")["reason"]
    planned = cli("share", "--dry-run")
    assert "Gemini CLI has no manual-only mode" in notes(planned, "deploy")
    cli("share", "--yes")
    assert states(cli, "skills", "deploy") == {**dict.fromkeys(SIX, "manual"), "gemini": "off"}

    skill(home, ".claude/skills", "deploy")
    cli("share", "--yes")
    assert states(cli, "skills", "deploy") == ALL_ON


def test_manual_only_by_a_setting_or_by_codexs_policy_is_carried(home, cli, either_way):
    skill(home, ".claude/skills", "by-setting")
    add_json(
        home.path / ".claude/settings.json", skillOverrides={"by-setting": "user-invocable-only"}
    )
    folder = skill(home, ".codex/skills", "by-policy")
    home.write(folder / "agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")
    cli("share", "--yes")
    for name in ("by-setting", "by-policy"):
        assert set(states(cli, "skills", name).values()) == {"manual", "off"}


def test_an_agent_that_cannot_hide_a_manual_only_skill_does_not_get_it(home, cli, either_way):
    add_agents(home, "windsurf")
    skill(home, ".claude/skills", "deploy", MANUAL)
    assert "cannot keep it" in skips(cli("share", "--yes"))["deploy", "windsurf"]
    found = states(cli, "skills", "deploy")
    assert (found["windsurf"], found["codex"], found["qwen"]) == ("missing", "manual", "manual")


def test_a_switch_that_cannot_be_written_keeps_only_that_skill_back(home, cli, either_way):
    home.write(home.path / ".gemini/settings.json", "{ broken")
    skill(home, ".claude/skills", "deploy", MANUAL)
    skill(home, ".claude/skills", "notes")
    assert (
        "settings.json" in skips(cli("share", "skills", "--yes", exit_code=1))["deploy", "gemini"]
    )
    assert os.listdir(home.path / ".agents/skills") == ["notes"]


def test_a_grant_is_named_and_a_limit_is_kept(home, cli):
    skill(home, ".agents/skills", "push", "allowed-tools: Bash(git push *)\n")
    skill(home, ".claude/skills", "look", "disallowed-tools: Bash\n")
    planned = cli("share", "--dry-run")
    assert "Claude Code will act on `allowed-tools` without asking: Bash(git push *)" in notes(
        planned, "push"
    )
    assert "would not limit" in skips(planned)["look", "codex"]


def test_one_that_is_switched_off_is_not_passed_on(home, cli):
    skill(home, ".claude/skills", "old")
    add_json(home.path / ".claude/settings.json", skillOverrides={"old": "off"})
    assert "switched off" in skips(cli("share", "--yes"))["old", ""]
    assert not (home.path / ".agents").exists()


def test_two_versions_are_left_until_the_person_chooses(home, cli, either_way):
    skill(home, ".claude/skills", "notes", body="Claude's")
    own = skill(home, ".gemini/skills", "notes", body="Gemini's")
    skill(home, ".claude/skills", "other")
    assert states(cli, "skills", "notes")["gemini"] == "differs"
    assert "different versions" in skips(cli("share", "--yes", exit_code=1))["notes", ""]
    assert states(cli, "skills", "other") == ALL_ON

    cli("share", "--from", "claude", "--yes")
    assert states(cli, "skills", "notes") == {**ALL_ON, "gemini": "differs"}
    assert (own / "SKILL.md").read_text().endswith("Gemini's")
    assert not (home.path / ".agents/skills/notes").exists()  # which would hide Gemini's own
    assert cli("share", "--yes")["changed"] == []


def test_a_copy_follows_its_source_unless_it_is_edited(home, cli, no_links):
    source = skill(home, ".claude/skills", "notes")
    home.write(source / "old.txt", "old")
    cli("share", "--yes")
    (source / "old.txt").unlink()
    skill(home, ".claude/skills", "notes", body="Newer")
    assert "is behind" in item(cli, "skills", "notes", "codex")["reason"]
    cli("share", "--yes")
    copy = home.path / ".agents/skills/notes"
    assert os.listdir(copy) == ["SKILL.md"] and states(cli, "skills", "notes") == ALL_ON

    home.write(copy / "SKILL.md", (copy / "SKILL.md").read_text() + " and mine")
    assert "has been edited" in item(cli, "skills", "notes", "codex")["reason"]
    before = tree(home)
    cli("share", "--yes", exit_code=1)
    assert tree(home) == before


@needs_links
@pytest.mark.parametrize(
    "linked", [".claude", ".claude/skills", ".claude/skills/x", ".claude/skills/x/SKILL.md"]
)
def test_what_is_linked_into_dotfiles_stays_there(home, cli, linked):
    skill(home, "dotfiles/.claude/skills", "x", MANUAL)
    shutil.rmtree(home.path / ".claude")
    (home.path / linked).parent.mkdir(parents=True, exist_ok=True)
    (home.path / linked).symlink_to(home.path / "dotfiles" / linked)
    before = {name: value for name, value in tree(home).items() if "dotfiles" in name}
    cli("share", "--yes")
    assert {name: value for name, value in tree(home).items() if "dotfiles" in name} == before
    assert set(states(cli, "skills", "x").values()) == {"manual", "off"}


@needs_git
@pytest.mark.parametrize("manager", ["git", "chezmoi", "`npx skills`"])
def test_what_another_tool_manages_is_listed_and_not_moved(home, cli, manager):
    folder = skill(home, ".claude/skills", "x")
    if manager == "git":
        home.git("init", "-q", cwd=home.path / ".claude")
        home.commit(cwd=home.path / ".claude")
    elif manager == "chezmoi":
        skill(home, ".local/share/chezmoi/private_dot_claude/exact_skills", "x")
    else:
        home.write(home.path / ".agents/.skill-lock.json", '{"skills": {"x": {}}}')
    assert item(cli, "skills", "x", "claude")["reason"] == f"managed by {manager}"
    cli("share", "--yes")
    assert not folder.is_symlink() and states(cli, "skills", "x") == ALL_ON


def test_a_plugins_skills_are_listed_and_left(home, cli):
    skill(home, "plugin/skills", "lint")
    installed = {"plugins": {"tools@shop": [{"installPath": str(home.path / "plugin")}]}}
    home.write(home.path / ".claude/plugins/installed_plugins.json", json.dumps(installed))
    add_json(home.path / ".claude/settings.json", enabledPlugins={"tools@shop": True})
    assert item(cli, "skills", "tools:lint", "claude")["state"] == "on"
    assert "plugin" in item(cli, "skills", "tools:lint", "codex")["reason"]
    assert cli("share", "--yes")["changed"] == []


@needs_links
def test_each_bad_skill_is_named_and_the_rest_goes_on(home, cli):
    skill(home, ".claude/skills", "good")
    home.write(skill(home, ".claude/skills", "leaky") / "run.py", f"token = '{TOKEN}'\n")
    with open(skill(home, ".claude/skills", "huge") / "model.bin", "wb") as file:
        file.truncate(5 * 2**30)
    home.write(home.path / ".claude/skills/broken/SKILL.md", "---\nname: broken\nNo end")
    home.write(home.path / ".claude/skills/lower/skill.md", "x")
    (home.path / ".claude/skills/gone").symlink_to("nowhere")
    done = cli.run("share", "--yes")
    said = " ".join((done.out + done.err).split())
    for cause in (
        "line 1, seems to hold a GitHub token",
        "limit of 64 MiB",
        "front matter",
        "is not there",
        "skill.md",
    ):
        assert cause in said
    assert done.code == 1 and TOKEN not in said
    assert os.listdir(home.path / ".agents/skills") == ["good"]


@needs_links
def test_a_skill_with_a_link_out_of_it_is_not_moved(home, cli):
    home.write(home.path / ".claude/lib/util.sh", "true")
    (skill(home, ".claude/skills", "x") / "lib").symlink_to("../../lib")
    cli("share", "--yes")
    assert (home.path / ".agents/skills/x/lib/util.sh").exists()


def test_a_copy_in_two_of_its_folders_reaches_codex_twice(home, cli):
    for folder in (".codex/skills", ".agents/skills"):
        skill(home, folder, "x")
    found = states(cli, "skills", "x")
    assert (found["codex"], found["gemini"]) == ("twice", "on")


def test_one_scope_hides_the_other(home, cli):
    for base in (home.path, home.project):
        for folder in (".claude/skills", ".qwen/skills"):
            skill(home, base / folder, "x")
    user, project = (states(cli, "skills", "x", scope) for scope in ("user", "project"))
    assert (user["claude"], project["claude"], user["qwen"], project["qwen"]) == (
        "on",
        "dropped",
        "dropped",
        "on",
    )


def test_a_skill_that_git_ignores_does_not_become_the_teams(home, cli):
    home.write(".gitignore", ".claude/\n")
    skill(home, home.project / ".claude/skills", "mine")
    result = cli("share", "--scope", "project", "--yes", exit_code=1)
    assert "personal" in skips(result)["mine", "codex"] and not (home.project / ".agents").exists()


@needs_links
def test_a_clones_link_out_of_the_project_is_not_followed(home, cli):
    skill(home, "private", "x")
    (home.project / ".claude/skills").mkdir(parents=True)
    (home.project / ".claude/skills/x").symlink_to(home.path / "private/x")
    before = tree(home)
    cli("share", "--scope", "project", "--yes", exit_code=1)
    assert tree(home) == before


def test_a_file_that_git_ignores_inside_a_skill_stays_ignored(home, cli, either_way):
    home.write(".gitignore", "/.claude/skills/db/private.md\n")
    home.write(skill(home, home.project / ".claude/skills", "db") / "private.md", "Mine.")
    cli("share", "--scope", "project", "--yes")
    cli("setup", "export", "team", "--scope", "project")
    assert "private.md" not in home.git("status", "--porcelain", "-uall")
    assert states(cli, "skills", "db") == ALL_ON


def test_a_skill_never_hides_another_that_has_its_name(home, cli):
    skill(home, ".agents/skills", "guard")
    text = "---\nname: guard\ndescription: Another\n---\nBody\n"
    home.write(home.path / ".claude/skills/aa/SKILL.md", text)
    assert "is called guard too" in skips(cli("share", "--yes", exit_code=1))["aa", "codex"]
    assert states(cli, "skills", "guard")["codex"] == "on"


def test_the_persons_own_setting_comes_back_when_a_skill_is_no_longer_manual(home, cli):
    config = home.path / ".config/opencode/opencode.json"
    add_json(config, permission={"skill": {"deploy": "ask"}})
    for header, action in ((MANUAL, "deny"), ("", "ask")):
        skill(home, ".claude/skills", "deploy", header)
        cli("share", "--yes")
        assert json.loads(config.read_text())["permission"]["skill"] == {"deploy": action}


def test_status_does_not_advise_a_share_that_would_skip_the_agent(home, cli):
    skill(home, ".claude/skills", "look", "disallowed-tools: Bash\n")
    found = item(cli, "skills", "look", "codex")
    assert "would not limit" in found["reason"] and not found["fix"]


@needs_links
def test_a_folder_of_skills_that_links_to_nothing_is_named_and_not_made(home, cli):
    (home.path / ".claude/skills").symlink_to("../gone")
    assert "is not there" in item(cli, "skills", "skills", "claude")["reason"]
    skill(home, ".agents/skills", "x")
    cli("share", "--yes", exit_code=1)
    assert not (home.path / "gone").exists()


def test_an_example_of_a_secret_can_be_allowed(home, cli):
    skill(home, ".claude/skills", "docs", body=f"A token looks like {TOKEN}\n")
    assert "line 6" in skips(cli("share", "--yes", exit_code=1))["docs", ""]
    cli("share", "--allow-secrets", "--yes")
    assert states(cli, "skills", "docs") == ALL_ON


def test_each_of_two_equal_manual_only_skills_is_hidden(home, cli, either_way):
    for folder in (".gemini/skills", ".agents/skills"):
        skill(home, folder, "deploy", MANUAL)
    cli("share", "--yes")
    assert set(states(cli, "skills", "deploy").values()) == {"manual", "off"}
