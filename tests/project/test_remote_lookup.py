"""A project is the same however its remote is spelled, and so are the orgs that apply to it."""

import shutil
import subprocess
import time

import pytest

from agentmem.project.identity import find_project
from tests.support.home import snapshot

HTTPS = "https://github.com/acme/shop.git"
SSH = shutil.which("ssh")
WORK = "Host work\n  HostName github.com\n  IdentityFile ~/.ssh/work\n"


@pytest.fixture
def ssh_config(home):
    if SSH is None:
        pytest.skip("ssh is not installed")
    (home.bin / "ssh").symlink_to(SSH)
    return home.write(home.path / ".ssh/config", WORK)


def clone(home, name, **remotes):
    folder = home.repository(name)
    for remote, url in remotes.items():
        home.git("remote", "add", remote, url, cwd=folder)
    return folder


def address(home):
    home.host.cache_dir.mkdir(parents=True, exist_ok=True)
    return str(find_project(home.host).remote)


@pytest.mark.parametrize(
    "remotes",
    [
        {"origin": "gh:acme/shop"},
        {"origin": "git@work:acme/shop.git"},
        {"origin": "ssh://git@work:22/acme/shop"},
        {"origin": "acme:shop"},
        {"upstream": HTTPS},
        {"github": HTTPS, "heroku": "https://git.heroku.com/shop.git"},
        {"backup": "/mnt/shop.git", "upstream": HTTPS},
    ],
    ids=str,
)
def test_it_is_one_project_under_any_name(home, cli, ssh_config, remotes):
    home.git("config", "--global", "url.https://github.com/.insteadOf", "gh:")
    home.git("config", "--global", "url.git@work:acme/.insteadOf", "acme:")
    home.git("remote", "add", "origin", HTTPS)
    other = cli.at(clone(home, "other", **remotes))
    assert other("path")["project_id"] == cli("path")["project_id"]
    other("add", "Use pnpm")
    assert cli.titles("list") == ["Use pnpm"]


def test_a_mirror_does_not_split_a_project_or_leak_its_token(home, cli):
    home.git("remote", "add", "origin", HTTPS)
    cli("add", "Before")
    mirror = "url.https://me:hunter2@mirror.example/gh/.insteadOf"
    home.git("config", "--global", mirror, "https://github.com/")
    later = cli.at(clone(home, "later", origin=HTTPS))
    later("add", "After")
    assert set(cli.titles("list")) == set(later.titles("list")) == {"Before", "After"}
    assert [name for name, data in snapshot(home.path).items() if b"hunter2" in (data or b"")] == [
        ".gitconfig"
    ]


def test_an_ssh_alias_does_not_apply_to_https(home, ssh_config):
    home.git("remote", "add", "origin", "https://work/acme/shop.git")
    assert address(home) == "work/acme/shop"


def test_the_answer_is_cached_until_any_file_behind_it_changes(home, ssh_config, monkeypatch):
    home.git("remote", "add", "origin", "wk:acme/shop")
    assert address(home) == "wk/acme/shop"
    home.git("config", "--global", "include.path", "~/more.gitconfig")
    assert address(home) == "wk/acme/shop"
    home.write(home.path / "more.gitconfig", '[url "git@work:"]\ninsteadOf = wk:\n')
    assert address(home) == "github.com/acme/shop"

    included = home.write(home.path / ".ssh/config.d/a", "Host work\n HostName a.example\n")
    ssh_config.write_text(f'Include "{included.parent}/*"\n')
    assert address(home) == "a.example/acme/shop"
    included.write_text("Host work\n HostName bb.example\n")
    assert address(home) == "bb.example/acme/shop"

    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("a process was started"))
    assert address(home) == "bb.example/acme/shop"


@pytest.mark.parametrize("times_out", [True, False])
def test_a_failure_of_ssh_is_no_answer(home, cli, ssh_config, monkeypatch, times_out):
    home.git("remote", "add", "origin", "git@work:acme/shop.git")
    run, later = subprocess.run, time.time() + 600

    def failing(command, **options):
        if "-G" not in command:
            return run(command, **options)
        if times_out:
            raise subprocess.TimeoutExpired(command, 5)
        return subprocess.CompletedProcess(command, 255, "", "")

    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "run", failing)
        assert address(home) == "work/acme/shop"
        cli("add", "Meanwhile")
    assert not (home.project / ".git/agentmem-id").exists()
    monkeypatch.setattr(time, "time", lambda: later)
    assert address(home) == "github.com/acme/shop"
    assert cli.titles("list") == ["Meanwhile"]


def test_no_program_from_either_config_runs(home, ssh_config):
    marker = home.path / "ran"
    touch = f"true > '{marker}'"
    ssh_config.write_text(f'Match exec "{touch}"\n  User a\n{WORK}  ProxyCommand {touch}\n')
    home.git("remote", "add", "origin", "wk:acme/shop")
    home.git("config", "url.git@work:.insteadOf", "wk:")
    home.git("config", "remote.odd.url", f"ssh://-oProxyCommand={touch}/x")
    for key in ("core.sshCommand", "core.pager", "pager.remote", "core.fsmonitor"):
        home.git("config", key, touch)
    assert address(home) == "github.com/acme/shop"
    assert not marker.exists()


@pytest.mark.parametrize("broken", [".gitconfig", ".ssh/config"])
def test_a_broken_personal_config_leaves_the_remote_as_written(home, ssh_config, broken):
    home.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    home.write(home.path / broken, "[broken")
    assert address(home) == "github.com/acme/shop"


@pytest.mark.parametrize(
    ("org_url", "remotes", "applies"),
    [
        ("https://github.com/acme/memory", {"origin": "git@github.com:me/shop", "up": HTTPS}, True),
        ("https://github.com/acme/memory", {"origin": "git@work:acme/shop"}, True),
        ("git@work:acme/memory", {"origin": HTTPS}, True),
        ("git@work:acme/memory", {"origin": "git@work:acme/shop"}, True),
        ("git@work:acme/memory", {"origin": "git@work:other/shop"}, False),
    ],
)
def test_an_org_applies_if_any_remote_is_its_own(home, cli, ssh_config, org_url, remotes, applies):
    source = home.repository("memory")
    home.write(source / ".agentmem/lock.md", "---\nguard: block\nfiles: a.lock\n---\nGenerated.")
    home.commit(cwd=source)
    served_locally = {"GIT_CONFIG_KEY_0": f"url.{source}.insteadOf", "GIT_CONFIG_VALUE_0": org_url}
    cli.at(GIT_CONFIG_COUNT="1", **served_locally)("org", "add", org_url)

    project = cli.at(clone(home, "fork", **remotes))
    assert project.edits("a.lock") == ("deny" if applies else None)
    assert [each["applies"] for each in project("org", "list")["orgs"]] == [applies]


@pytest.mark.parametrize("recorded", [True, False])
def test_what_0_1_0_stored_under_an_alias_opens_whole(home, cli, ssh_config, recorded):
    # The ids and file names are the ones that release 0.1.0 wrote for these two remotes.
    by_alias, by_https = "shop-72cb6fca8795", "shop-c566806a55dc"
    store = home.host.store_dir
    home.write(store / by_alias / "from-alias.md", "From alias")
    home.write(store / by_alias / f".trash/{time.time_ns()}.local.deleted.gone.md", "Gone")
    home.write(store / by_https / "from-https.md", "From https")
    home.git("remote", "add", "origin", "git@work:acme/shop.git")
    other = clone(home, "other", origin=HTTPS)
    if recorded:
        home.write(".git/agentmem-id", f"{by_alias}\n")
        home.write(other / ".git/agentmem-id", f"{by_https}\n")

    both = {"From alias", "From https"}
    assert set(cli.titles("list")) == set(cli.at(other).titles("list")) == both
    cli.at(other)("restore", "gone")
    assert set(cli.titles("list")) == {*both, "Gone"}


def test_what_was_saved_before_the_remote_counted_reaches_the_other_clones(home, cli):
    other = cli.at(clone(home, "other", origin=HTTPS))
    other("add", "Theirs")
    cli("add", "Mine")  # under the id of its path, as 0.1.0 did for a remote named upstream
    home.git("remote", "add", "upstream", HTTPS)
    assert set(cli.titles("list")) == set(other.titles("list")) == {"Mine", "Theirs"}


def test_a_copied_repository_does_not_hand_its_memories_to_another_project(home, cli):
    other = cli.at(clone(home, "other", origin=HTTPS))
    other("add", "Theirs")
    home.git("remote", "add", "origin", "https://github.com/acme/template")
    cli("add", "Mine")
    home.git("remote", "set-url", "origin", HTTPS)
    assert (set(cli.titles("list")), other.titles("list")) == ({"Mine", "Theirs"}, ["Theirs"])
