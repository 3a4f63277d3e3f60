"""The three rules, on generated servers, for every pair of agents."""

import json
import random
from contextlib import suppress

import pytest

from agentmem.adapters import registry
from agentmem.adapters.servers.definition import Access, ServerDefinition
from agentmem.adapters.servers.values import Variable, template
from agentmem.api import servers as api
from agentmem.base.errors import Refused
from agentmem.installer.servers.compare import differences
from agentmem.installer.servers.inventory import Inventory
from agentmem.installer.servers.read_entry import read_server
from agentmem.installer.servers.write_entry import write_server
from agentmem.installer.targets import target_at
from tests.support.servers import entries, files_holding, write_servers

every_source = pytest.mark.parametrize("source", registry.NAMES)
TEXTS = ["a", "x y", "pa$word", "$", "\\", "${A}", "{env:A}", "$HOME", "é中", '"', "}", "Bearer "]
TOOLS = ["read", "write", "delete"]
# The word by which a loss of each part must be named.
LOSS_WORDS = {"timeouts": "timeout", "cwd": "cwd"}


def value(rng):
    def part():
        variable = Variable(rng.choice("AB"), rng.choice([None, None, None, "d"]))
        return variable if rng.random() < 0.25 else rng.choice(TEXTS[:3] * 6 + TEXTS)

    return template(part() for _ in range(rng.choice([1, 1, 1, 2])))


def generated(rng):
    def some(names):
        return frozenset(rng.sample(names, rng.randint(0, 2)))

    def pairs(*names):
        return {name: value(rng) for name in sorted(some(names))}

    access = Access(rng.random() < 0.8, some(TOOLS) if rng.random() < 0.25 else None)
    access = access.within(
        Access(denied=some([*TOOLS, "*"]) if rng.random() < 0.25 else frozenset())
    )
    timeouts = dict.fromkeys(sorted(some(["startup_timeout", "tool_timeout"])), 20)
    server = ServerDefinition(access=access, timeouts=timeouts)
    if rng.random() < 0.6:
        cwd = rng.choice([(), (), (), (".",), ("/srv",)])
        return server._replace(command=(("run",), value(rng)), env=pairs("A", "C"), cwd=cwd)
    transport = rng.choice(["http", "http", "sse"])
    url = template(
        [f"https://example.com/{transport}", *rng.choice([(), (), ("?q=", *value(rng))])]
    )
    return server._replace(transport=transport, url=url, headers=pairs("Authorization", "X-A"))


def translations(home, source):
    """Yield what an entry of `source` means, and what each agent's copy means and lost."""
    target, rng = target_at(home.host, "user"), random.Random(source)

    def through(agent, server):
        entry, losses = write_server(
            registry.get(agent).servers.dialect, agent, "s", server, target
        )
        reading = read_server(
            registry.get(agent).servers.dialect, json.loads(json.dumps(entry)), home.env
        )
        assert not reading.faults and not reading.cut, entry
        assert set(reading.unread) <= registry.get(agent).servers.dialect.required.keys()
        return reading.definition, losses

    copied = dict.fromkeys(registry.NAMES, 0)
    for _ in range(150):
        with suppress(Refused):
            original, _ = through(source, generated(rng))
            for agent in registry.NAMES:
                with suppress(Refused):
                    yield agent, original, *through(agent, original)
                    copied[agent] += 1
    assert min(copied.values()) >= 5, copied


@every_source
def test_access_never_widens(home, source):
    for agent, original, copy, _ in translations(home, source):
        assert copy.access.enabled == original.access.enabled, agent
        for tool in (*TOOLS, "other"):
            assert copy.access.offers(tool) == original.access.offers(tool), agent
        assert {v.name for v in copy.variables()} <= {v.name for v in original.variables()}


@every_source
def test_every_loss_is_named(home, source):
    for agent, original, copy, losses in translations(home, source):
        said = " ".join(losses)
        for part in differences(original, copy):
            if part in LOSS_WORDS:
                assert LOSS_WORDS[part] in said, (agent, part)
                continue
            lost = set(original.variables()) - set(copy.variables())
            assert lost and all(f" {variable.name}" in said for variable in lost), (agent, part)


def with_secrets(agent, home):
    """Entries with a secret in each place, or in none but a login and an approval."""
    stdio, http = ServerDefinition(command=(("run",),)), ServerDefinition("http")
    url = ("https://example.com/mcp",)
    servers = {
        "env": stdio._replace(env={"API_KEY": ("hunter2-env",)}),
        "flag": stdio._replace(command=(("run",), ("--password",), ("hunter2-flag",))),
        "dsn": stdio._replace(command=(("run",), ("postgres://me:hunter2-dsn@db/shop",))),
        "query": http._replace(url=("https://example.com/mcp?api_key=hunter2-query",)),
        "header": http._replace(url=url, headers={"Authorization": ("Bearer hunter2-header",)}),
        "reference": stdio._replace(env={"SHOP": (Variable("SHOP"),)}),
        "login": stdio,
    }
    dialect, written = registry.get(agent).servers.dialect, {}
    for name, server in servers.items():
        with suppress(Refused):
            written[name] = write_server(
                dialect, agent, name, server, target_at(home.host, "user")
            )[0]
    written["login"] |= {key: {"accessToken": "hunter2-login"} for key in dialect.login_keys}
    written["login"] |= {key: ["approved-tool"] for key in dialect.approval_keys}
    return written


@every_source
def test_no_secret_login_or_approval_is_written_or_shown(home, cli, source):
    home.env["SHOP"] = "hunter2-variable"
    cli = cli.at(**home.env)
    servers = with_secrets(source, home)
    original = write_servers(home, source, servers)
    others = [name for name in registry.NAMES if name != source]

    copy = ("copy", *servers, "--from", source, "--to", ",".join(others))
    planned = cli("servers", *copy, "--dry-run", exit_code=1)
    said = [json.dumps(planned)]
    for words in [
        (*copy, "--with-secrets", "--dry-run"),
        ("rm", *servers, "--dry-run"),
        ("list", "--json"),
        ("check",),
        ("export",),
    ]:
        said += cli.run("servers", *words)[1:]
    api.copy(list(servers), source, others, host=home.host)

    assert "hunter2" not in "".join(said) and "unexpected" not in "".join(said)
    assert files_holding(home.path, "hunter2") == [original]
    assert files_holding(home.path, "approved-tool") in ([], [original])
    dialect = registry.get(source).servers.dialect
    for result in planned["agents"]:
        assert entries(home, result["name"]).keys() - {"reference"} == {"login"}
        for key in (*dialect.login_keys, *dialect.approval_keys):
            assert any(f"`{key}` is not copied" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("agent", "path", "settings", "access"),
    [
        ("claude", ".claude/settings.json", {"permissions": {"deny": ["mcp__s"]}}, Access(False)),
        ("claude", ".claude/settings.json", {"permissions": {"deny": ["mcp__*"]}}, Access(False)),
        ("claude", ".claude/settings.json", {"permissions": {"deny": ["mcp__s2"]}}, Access()),
        (
            "claude",
            ".claude/settings.json",
            {"permissions": {"deny": ["mcp__s__delete", "Bash(rm *)"]}},
            Access(denied={"delete"}),
        ),
        ("claude", "", {"projects": {"ROOT": {"disabledMcpServers": ["s"]}}}, Access(False)),
        ("gemini", "", {"mcp": {"excluded": ["s"]}}, Access(False)),
        ("gemini", "", {"mcp": {"excluded": ["S", "s*"]}}, Access()),
        ("gemini", "", {"tools": {"exclude": ["glob", "mcp_s_delete"]}}, Access(denied={"delete"})),
        ("gemini", "", {"mcp": {"allowed": ["other"]}}, Access(False)),
        ("gemini", ".gemini/mcp-server-enablement.json", {"s": {"enabled": False}}, Access(False)),
        ("qwen", "", {"mcp": {"excluded": ["s"]}}, Access(False)),
        ("opencode", "", {"permission": {"s_delete": "deny"}}, Access(denied={"delete"})),
        ("opencode", "", {"tools": {"s*": False}}, Access(False)),
        ("copilot", ".copilot/config.json", {"disabledMcpServers": ["s"]}, Access(False)),
    ],
)
def test_settings_outside_the_entry_count(home, agent, path, settings, access):
    settings = json.loads(json.dumps(settings).replace("ROOT", home.project.as_posix()))
    server, target = ServerDefinition(command=(("run",),)), target_at(home.host, "user")
    entry = write_server(registry.get(agent).servers.dialect, agent, "s", server, target).entry
    write_servers(home, agent, {"s": entry}, **({} if path else settings))
    if path:
        home.write(home.path / path, json.dumps(settings))

    assert api.copy(["s"], agent, ["codex"], host=home.host).ok

    assert Inventory(home.host).servers("codex")[0].definition.access == access


@pytest.mark.parametrize("agent", registry.NAMES)
def test_an_entry_of_any_shape_is_read_without_a_crash(home, cli, agent):
    rng, keys = random.Random(agent), sorted(registry.get(agent).servers.dialect.keys - {"<<"})
    junk = [
        "",
        "hunter2 ${",
        "stdio",
        "http",
        "local",
        0,
        1.5,
        True,
        [],
        [1, ["x"]],
        {"k": {"a": [1]}},
    ]
    servers = {
        f"s{number}": {key: rng.choice(junk) for key in rng.sample(keys, 4)} for number in range(20)
    }
    write_servers(home, agent, {**servers, "note": "not a server"})
    listed = [server["name"] for server in cli("servers", "list")["servers"]]
    assert listed and "note" not in listed
    said = [cli.run("servers", *words) for words in (["check"], ["export"], ["rm", *listed[:3]])]
    said += [cli.run("servers", "copy", n, "--from", agent, "--to", "codex,gemini") for n in listed]
    assert [done.err for done in said if "unexpected" in done.err] == []
