"""Each profile and build of an editor has settings of its own, and each is wired."""

import json

import pytest

from agentmem.adapters import registry
from tests.support.wiring import clean, exact_state, install, own_state_apart

CODE = ".config/Code/User"
FLATPAK_CODE = ".var/app/com.visualstudio.code/config/Code/User"
FLATPAK_ZED = ".var/app/dev.zed.Zed/config/zed"
FLATPAK_GOOSE = ".var/app/io.github.block.Goose/config/goose"
SNAP_ZED = "snap/zed/current/.config/zed"


@pytest.fixture
def host(home):
    return own_state_apart(home).host._replace(system="linux")


def written(host, agent):
    paths = (change.path.relative_to(host.home).as_posix() for change in install(host, agent))
    return {path for path in paths if not path.startswith(".copilot/hooks/")}


@pytest.mark.parametrize(
    ("folders", "profiles"),
    [
        ([CODE], [CODE]),
        ([".config/Code - Insiders"], [".config/Code - Insiders/User"]),
        ([".vscode-server/bin"], [".vscode-server/data/User"]),
        ([".vscode-server-insiders"], [".vscode-server-insiders/data/User"]),
        ([".local/share/code-server"], [".local/share/code-server/User"]),
        ([FLATPAK_CODE], [FLATPAK_CODE]),
        (
            [f"{CODE}/profiles/-5f2a", f"{CODE}/profiles/builtin/agents", ".vscode-server"],
            [CODE, f"{CODE}/profiles/-5f2a", ".vscode-server/data/User"],
        ),
    ],
)
def test_every_profile_of_vs_code_gets_the_server(host, folders, profiles):
    for folder in folders:
        (host.home / folder).mkdir(parents=True)
    original = exact_state(host.home)
    assert [adapter.name for adapter in registry.every() if adapter.detected(host)] == ["vscode"]

    assert written(host, "vscode") == {f"{profile}/mcp.json" for profile in profiles}
    for profile in profiles:
        servers = json.loads((host.home / profile / "mcp.json").read_bytes())["servers"]
        assert servers["agentmem"]["args"] == ["mcp"]
    assert install(host, "vscode") == []
    assert not registry.get("copilot").detected(host)

    clean(host, "vscode")
    assert exact_state(host.home) == original


@pytest.mark.parametrize(
    ("agent", "folders", "files"),
    [
        ("zed", [FLATPAK_ZED], ["settings.json", "AGENTS.md"]),
        ("zed", [SNAP_ZED], ["settings.json", "AGENTS.md"]),
        ("zed", [".config/zed", FLATPAK_ZED], ["settings.json", "AGENTS.md"]),
        ("goose", [FLATPAK_GOOSE], ["config.yaml", ".goosehints"]),
    ],
)
def test_a_sandboxed_build_is_wired_where_it_reads(host, agent, folders, files):
    for folder in folders:
        (host.home / folder).mkdir(parents=True)
    original = exact_state(host.home)
    assert registry.get(agent).detected(host)

    assert written(host, agent) == {f"{folder}/{file}" for folder in folders for file in files}
    assert install(host, agent) == []

    clean(host, agent)
    assert exact_state(host.home) == original


def problems(cli):
    checks = cli("doctor", "vscode")["checks"]
    return [(c["status"], c["detail"]) for c in checks if c["name"] in ("entries", "duplicate")]


def test_doctor_reports_and_wires_a_profile_made_after_install(home, cli):
    cli("install", "vscode", "--yes")
    profile = home.host.app_config / "Code/User/profiles/7c1"
    profile.mkdir(parents=True)
    missing = f"{home.host.display(profile / 'mcp.json')} lacks the server"
    assert ("warn", missing) in problems(cli)

    cli("doctor", "vscode", "--fix")
    assert (profile / "mcp.json").is_file()
    assert [status for status, _ in problems(cli) if status != "ok"] == []


@pytest.mark.parametrize("with_cli", [False, True])
def test_the_server_moves_out_of_copilots_file_unless_the_cli_needs_it(home, host, with_cli):
    install(host, "copilot")
    shared = home.path / ".copilot/mcp-config.json"
    if not with_cli:  # as release 0.1.0 wired VS Code
        text = shared.read_bytes()
        clean(host, "copilot")
        home.write(shared, text)

    install(host, "vscode")

    assert b"agentmem" in (home.path / CODE / "mcp.json").read_bytes()
    assert (shared.exists() and b"agentmem" in shared.read_bytes()) is with_cli
