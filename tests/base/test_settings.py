"""The cache of the parsed settings file."""

import subprocess
import sys

import pytest

from agentmem.base.settings import load_settings, settings_path


@pytest.fixture
def write(home):
    path = settings_path(home.host)
    path.parent.mkdir(parents=True, exist_ok=True)
    home.host.cache_dir.mkdir(parents=True, exist_ok=True)
    return path.write_text


def test_the_cache_follows_every_edit(home, write):
    for value in ("1", "2", "2.0", "2026-01-01", "[", "[{ a = 1 }]", "true", "1"):
        write(f"[recall]\nlimit = {value}\n")
        for _ in range(2):
            assert load_settings(home.host, cached=True) == load_settings(home.host)


@pytest.mark.parametrize("damage", [b"", b"7", b"[1]", b"\xff", b"[null, {}]"])
def test_a_damaged_cache_is_ignored(home, write, damage):
    write("notices = false\n")
    (home.host.cache_dir / "settings.json").write_bytes(damage)
    assert load_settings(home.host, cached=True).chosen == {"notices": False}


def test_unchanged_settings_are_read_without_tomllib(home, write):
    write("notices = false\n")
    load_settings(home.host, cached=True)
    program = """
import sys
from agentmem.base.host import Host
from agentmem.base.settings import load_settings
print(load_settings(Host.from_environment(), cached=True).chosen, "tomllib" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], env=home.env, text=True)
    assert printed.strip() == "{'notices': False} False"
