"""Put server entries into agents' files as a person would, and read them back."""

import json

import tomlkit

from agentmem.adapters import registry
from agentmem.installer.install import target_at
from agentmem.installer.installed import read_config


def own_entry(home, agent, scope="user"):
    return registry.get(agent).servers(target_at(home.host, scope))[0]


def write_servers(home, agent, servers, scope="user", **settings):
    """Replace the agent's file with one that holds these entries. JSON is YAML too."""
    entry = own_entry(home, agent, scope)
    data = {entry.key[0]: servers, **settings}
    text = tomlkit.dumps(data) if entry.file.format == "toml" else json.dumps(data, indent=2)
    return home.write(entry.path, text)


def entries(home, agent, scope="user"):
    entry = own_entry(home, agent, scope)
    return read_config(target_at(home.host, scope), entry.file).get(entry.key[0]) or {}


def files_holding(folder, text):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if text.encode() in path.read_bytes()]
