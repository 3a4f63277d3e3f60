"""Every test runs in a throwaway home. Nothing here may reach the person's real one."""

import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.cli import Cli
from tests.support.home import SYSTEM_ENV, Home
from tests.support.portability import skip_what_windows_lacks

REAL_HOME = Path.home().resolve()
# For the few steps that fetch packages or models, and so need the machine's proxy settings.
OUTER_ENV = dict(os.environ)

settings.register_profile(
    "quick",
    max_examples=25 if os.name == "nt" else 100,  # files are slow there, above all under Wine
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def refuse_real_home(event, arguments):
    """An audit hook, so that no way of starting a process gets around it."""
    if event != "subprocess.Popen" or "PYTEST_CURRENT_TEST" not in os.environ:
        return
    env = os.environ if arguments[3] is None else arguments[3]
    home = env.get("USERPROFILE" if os.name == "nt" else "HOME")
    if home is None or Path(home).resolve() == REAL_HOME:
        raise subprocess.SubprocessError(f"{arguments[1]} would run against the real home folder")


sys.addaudithook(refuse_real_home)
if os.name == "nt":
    skip_what_windows_lacks()


def pytest_collection_modifyitems(items):
    """A retry can hide a race in the product, so each one needs a known cause outside it."""
    for item in items:
        if any(not mark.kwargs.get("reason") for mark in item.iter_markers("flaky")):
            raise pytest.UsageError(f"{item.nodeid} is marked flaky without a reason")


def pytest_runtest_logstart():
    """Close what earlier commands left for their process's exit, or descriptors would run out."""
    gc.collect()
    gc.freeze()  # or every collection would walk all modules and test reports again


@pytest.fixture(autouse=True)
def _empty_environment(monkeypatch, tmp_path_factory):
    """Code that reads the environment of the test process finds no trace of the real home."""
    nowhere = tmp_path_factory.getbasetemp() / "no home"
    nowhere.mkdir(exist_ok=True)
    for name in [name for name in os.environ if not name.startswith("PYTEST_")]:
        monkeypatch.delenv(name)
    for name, value in {**SYSTEM_ENV, "HOME": nowhere, "USERPROFILE": nowhere, "PATH": ""}.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture(scope="session")
def download_env(tmp_path_factory):
    """The machine's network settings with a throwaway home, for pip, npm and the model hub."""
    wanted = ("PIP_", "UV_", "NPM_CONFIG_", "HF_HUB_", "HF_ENDPOINT", "SSL_", "NODE_EXTRA_")
    env = {
        name: value
        for name, value in OUTER_ENV.items()
        if name.upper().startswith(wanted) or name.upper().endswith(("_PROXY", "_CA_BUNDLE"))
    }
    home = str(tmp_path_factory.mktemp("downloads"))
    return {**SYSTEM_ENV, **env, "PATH": OUTER_ENV["PATH"], "HOME": home, "USERPROFILE": home}


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture
def cli(home):
    return Cli(home)


@pytest.fixture
def guard(home, cli):
    for name in ("db/schema.sql", "src/app.py", "my lock.json", "template/a.sql"):
        home.write(name, "x")
    return cli(
        "add",
        "Generated",
        "Run make schema.",
        "--team",
        "--guard",
        "block",
        "--files",
        "db/*.sql,my lock.json",
    )
