"""scripts/install on a machine with only Python and git."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from agentmem.doctor.self_test import copy_fixture_home
from tests.support.home import REPOSITORY
from tests.support.wiring import exact_state

pytestmark = pytest.mark.skipif(os.name == "nt", reason="runs the sh script")

PYTHON = Path(sys.base_prefix, "bin", f"python3.{sys.version_info.minor}")


@pytest.fixture
def bare(home):
    (home.bin / "agentmem").unlink()
    (home.bin / "python3").symlink_to(PYTHON)
    return home


def fake(home, name, script):
    home.write(home.bin / name, f"#!/bin/sh\n{script}\n").chmod(0o755)


def test_a_python_that_is_too_old_is_named(bare):
    (bare.bin / "python3").unlink()
    fake(bare, "python3", "exit 1")
    done = bare.spawn([REPOSITORY / "scripts/install", "--yes"])
    assert done.returncode == 1
    assert "needs Python 3.11 or newer" in done.stderr


def test_without_wheels_for_the_extra_it_goes_on_and_passes_its_arguments(bare):
    fake(bare, "uv", f'case "$*" in *semantic*) exit 1;; "tool dir"*) echo "{bare.bin}";; esac')
    fake(bare, "agentmem", 'printf "%s|" "$@"; exit 3')

    done = bare.spawn([REPOSITORY / "scripts/install", "claude", "--project", "a b", "--yes"])

    assert (done.returncode, done.stdout) == (3, "install|claude|--project|a b|--yes|")
    assert "with uv, without recall by meaning" in done.stderr


def test_ctrl_c_lets_agentmem_finish_what_it_is_writing(bare):
    fake(bare, "uv", f'echo "{bare.bin}"')
    fake(bare, "agentmem", "kill -INT $PPID; sleep 0.6; echo finished; exit 130")
    done = bare.spawn([REPOSITORY / "scripts/install", "--yes"])
    assert (done.returncode, done.stdout) == (130, "finished\n")


@pytest.fixture
def clone(bare):
    """The working tree as a repository of its own, so that uncommitted changes are tested."""
    folder = bare.root / "a clone"
    for name in ("agentmem", "fixtures/homes", "scripts"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(REPOSITORY / name, folder / name, ignore=ignore)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, folder)
    bare.git("init", "-q", cwd=folder)
    bare.commit(cwd=folder)
    return folder


@pytest.mark.agents
@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["checkout", "wheel", "git"])
def test_it_wires_a_lived_in_home_that_clean_gives_back(bare, clone, download_env, source):
    env = {**download_env, **bare.env, "PIP_CACHE_DIR": download_env["HOME"]}
    options = {"checkout": [], "git": ["--from", f"git+{clone.as_uri()}"]}.get(source)
    if source == "wheel":
        built = bare.spawn([sys.executable, "-m", "build", "-wo", bare.root, clone], env=env)
        assert built.returncode == 0, built.stdout + built.stderr
        options = ["--from", *bare.root.glob("*.whl")]
    for agent in ("claude", "codex", "gemini"):
        copy_fixture_home(agent, bare.host)
    original = exact_state(bare.path)

    done = bare.spawn([clone / "scripts/install", *options, "--yes"], env=env, timeout=800)

    assert done.returncode == 0, done.stdout + done.stderr
    shutil.rmtree(clone)
    agentmem, venv = bare.path / ".local/bin/agentmem", bare.path / ".local/share/agentmem/venv"
    assert str(venv / "bin/agentmem") in (bare.path / ".codex/config.toml").read_text()
    assert list(venv.glob("lib/*/site-packages/agentmem/server/tools/__pycache__/code.*.pyc"))
    for words in (["doctor"], ["clean", "--yes"]):
        done = bare.spawn([agentmem, *words])
        assert done.returncode == 0, done.stdout + done.stderr
    # `clean` keeps agentmem's own memories, settings and caches.
    shutil.rmtree(bare.path / ".local")
    for parent in (bare.path / ".config", bare.path / ".cache"):
        shutil.rmtree(parent / "agentmem")
        parent.rmdir()
    assert exact_state(bare.path) == original
