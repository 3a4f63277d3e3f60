"""Over generated JSONC, TOML and YAML: install only inserts, and clean takes back only that."""

import json
import random
import re
import tomllib
from functools import partial

import pytest
from ruamel.yaml import YAML

from agentmem.adapters import registry
from agentmem.adapters.places import Target
from agentmem.installer import install
from agentmem.installer.install import clean_jobs
from agentmem.installer.pending_files import PendingFiles
from agentmem.installer.receipt import InstallOptions, Receipt
from tests.support import configs

SEEDS = 80


def read_jsonc(text):
    """A reader that shares no code with the editor."""
    keep_strings = r'("(?:\\.|[^"\\])*")|'
    text = re.sub(keep_strings + r"//[^\r\n]*|/\*.*?\*/", r"\1", text, flags=re.DOTALL)
    return json.loads(re.sub(keep_strings + r",(?=\s*[]}])", r"\1", text).strip() or "{}")


def read_toml(text):
    return tomllib.loads(text, parse_float=str)


def read_yaml(text):
    return YAML(typ="safe", pure=True).load(text) or {}


def gemini_settings(rng):
    theirs = {"matcher": "x", "hooks": [{"type": "command", "command": "~/agentmem-notes/log"}]}
    lists = [None, [], [theirs], [theirs, theirs]]
    events = {event: rng.choice(lists) for event in ("BeforeTool", "SessionStart", "Other")}
    return {
        "mcpServers": rng.choice([None, configs.table(rng), configs.table(rng)]),
        "hooks": rng.choice([None, {}, events, events]),
    }


# The agent, its server table, how to write and read its file, and what we may find in it.
FORMATS = {
    "jsonc": ("gemini", "mcpServers", configs.jsonc, read_jsonc, gemini_settings),
    "toml": (
        *("codex", "mcp_servers", configs.toml, read_toml),
        lambda rng: {"mcp_servers": configs.table(rng)},
    ),
    "yaml": (
        *("goose", "extensions", configs.yaml, read_yaml),
        lambda rng: {"extensions": rng.choice([None, configs.table(rng), configs.table(rng)])},
    ),
}


def install_jobs(target, agents, **options):
    return install.install_jobs(target, agents, InstallOptions(**options))


class Bench:
    """One config file, edited in memory."""

    def __init__(self, host, agent, text):
        self.host, self.agent = host, registry.get(agent)
        self.target = Target(host, "user", host.cwd, "/opt/it's é/agentmem")
        self.path = self.agent.servers.places(self.target)[0].file.path
        self.files = {self.path: text.encode()}
        self.receipt = Receipt.empty()

    @property
    def text(self):
        return self.files[self.path].decode()

    def run(self, make_jobs, **changed):
        files = PendingFiles(self.host, self.receipt, planned=self.files)
        make_jobs(self.target._replace(**changed), [self.agent])[0].edit(files)
        self.files.update((change.real, change.after) for change in files.changes())
        return files.changes()


def generated(name, seed):
    rng = random.Random(seed)
    _, _, write, _, known = FORMATS[name]
    members = {key: value for key, value in known(rng).items() if rng.random() < 0.75}
    root = configs.shuffled(rng, {**configs.table(rng), **members})
    return rng, write(rng, root if root or rng.random() < 0.5 else None)


def without_ours(value):
    """The data without our entries, and without empty values, which install may fill."""
    if isinstance(value, dict):
        pairs = ((key, without_ours(item)) for key, item in value.items() if key != "agentmem")
        return {key: item for key, item in pairs if item not in (None, {}, [])}
    if isinstance(value, list):
        return [without_ours(item) for item in value if " hook gemini " not in str(item)]
    return value


def holds_in_order(new, old):
    rest = iter(new)
    return all(character in rest for character in re.sub(r"null|~", "", old))


@pytest.mark.parametrize("name", FORMATS)
def test_install_only_inserts_and_clean_gives_back_the_bytes(home, name):
    agent, table, _, read, _ = FORMATS[name]
    for seed in range(SEEDS):
        _, original = generated(name, seed)
        bench = Bench(home.host, agent, original)

        bench.run(install_jobs, executable="/older/agentmem")
        data = read(bench.text.lstrip("\ufeff"))
        assert "/older/agentmem" in data[table]["agentmem"].values(), seed
        assert without_ours(data) == without_ours(read(original.lstrip("\ufeff"))), seed
        assert holds_in_order(bench.text, original), seed

        if seed % 3 == 0:
            bench.run(partial(install_jobs, allow_tools=True))
            assert "older" not in bench.text, seed
            assert bench.run(install_jobs) == [], seed
        bench.run(clean_jobs)
        assert bench.text == original, seed


@pytest.mark.parametrize("name", FORMATS)
def test_a_persons_edit_between_install_and_clean_survives(home, name):
    agent, _, _, read, _ = FORMATS[name]
    for seed in range(SEEDS, SEEDS * 3 // 2):
        rng, original = generated(name, seed)
        bench = Bench(home.host, agent, original)
        bench.run(install_jobs)
        typed, edited = edit(rng, name, bench.text, read)
        bench.files[bench.path] = edited.encode()

        bench.run(clean_jobs)

        data = read(bench.text.lstrip("\ufeff"))
        assert without_ours(data) == without_ours(read(edited.lstrip("\ufeff"))), seed
        assert "/opt/it" not in bench.text, seed
        assert typed.strip(", \n") in bench.text, seed
        assert bench.text.count("note") == original.count("note"), seed
        assert bench.text.count("// ") == original.count("// "), seed


def edit(rng, name, text, read):
    """Type something at a random place where it is valid, and outside our entries."""
    typed = {
        "jsonc": ['"mine": [1], ', ', "mine": 1', ', {"mine": 1}', "/* mine */"],
        "toml": ["\n[mine]\nkey = 1", "\nmine = 1", "\n# mine", "mine = 1, ", ", mine = 1"],
        "yaml": ["\nmine: 1", "\n  mine: 1", "\n    mine: 1", '"mine": 1, ', ', "mine": 1'],
    }[name]
    ours = our_entries(read(text.lstrip("\ufeff")))
    places = [found.start() for found in re.finditer(r'[]}"]|(?<!\r)\n|\r|\Z', text)]
    for _ in range(5000):
        piece, at = rng.choice(typed), rng.choice(places)
        if piece.strip()[0] in "/#":  # a comment inside our entry would rightly go with it
            at = len(text)
        edited = text[:at] + piece + text[at:]
        try:
            data = read(edited.lstrip("\ufeff"))
        except Exception:
            continue
        if our_entries(data) == ours and (at == len(text) or "'mine'" in str(data)):
            return piece, edited
    raise AssertionError("found no place to type")


def our_entries(value):
    if isinstance(value, dict):
        return [e for k, v in value.items() for e in ([v] if k == "agentmem" else our_entries(v))]
    return (
        [item for item in value if " hook gemini " in str(item)] if isinstance(value, list) else []
    )
