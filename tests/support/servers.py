"""Put server entries into agents' files as a person would, and read them back."""

import json

import tomlkit

from agentmem.adapters import registry
from agentmem.installer.pending_files import read_config
from agentmem.installer.targets import target_at


def server_place(home, agent, scope="user"):
    return registry.get(agent).servers.places(target_at(home.host, scope))[0]


def write_servers(home, agent, servers, scope="user", **settings):
    """Replace the agent's file with one that holds these entries. JSON is YAML too."""
    place = server_place(home, agent, scope)
    data = {place.key[0]: servers, **settings}
    text = tomlkit.dumps(data) if place.file.format == "toml" else json.dumps(data, indent=2)
    return home.write(place.file.path, text)


def entries(home, agent, scope="user"):
    place = server_place(home, agent, scope)
    return read_config(target_at(home.host, scope), place.file).get(place.key[0]) or {}


def files_holding(folder, text):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if text.encode() in path.read_bytes()]
