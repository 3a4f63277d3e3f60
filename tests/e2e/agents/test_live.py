"""`doctor --live` with real agents. The test's own model stands for the person's paid provider."""

import json
import shutil

import pytest

from agentmem.doctor.live.session import TIME_LIMIT_SECONDS
from tests.support.home import AGENTMEM, snapshot
from tests.support.offline import UNSHARE

pytestmark = pytest.mark.agents

MOUNT = shutil.which("mount")
HOOKS = "context at the start, recall on a prompt or the denial of a guarded write"


def live(agent, *, env=None, prefix=()):
    """Return the live finding, having checked that the run cost nothing and left nothing."""
    home = agent.home
    before = snapshot(home.project), snapshot(home.host.store_dir)
    argv = [*prefix, AGENTMEM, "--json", "doctor", "--live", agent.name]
    done = agent.spawn(argv, env=env, timeout=2 * TIME_LIMIT_SECONDS)
    assert done.stdout, done.stderr
    (finding,) = [check for check in json.loads(done.stdout)["checks"] if check["name"] == "live"]
    assert agent.model.requests == []
    assert (snapshot(home.project), snapshot(home.host.store_dir)) == before
    assert not (home.project / ".git" / "agentmem-id").exists()
    assert finding["status"] != "fail" or done.returncode == 1
    return finding["status"], finding["detail"]


def add_settings(path, **more):
    """Put keys at the start of a JSON file, which may have comments."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.write_text(json.dumps(more))
    else:
        path.write_text(path.read_text().replace("{", json.dumps(more)[:-1] + ",", 1))


def choose_another_provider(agent):
    """Set up the strongest claim to the requests that the person's own settings can make."""
    home, url = agent.home, agent.model.url
    home.env.update(HTTP_PROXY=url, https_proxy=url)
    if agent.name == "claude":
        env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "theirs", "HTTP_PROXY": url}
        env |= {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": url}
        helper = f"echo theirs | tee '{home.project}/key-was-read'"
        add_settings(home.project / ".claude/settings.local.json", env=env, apiKeyHelper=helper)
        unapproved = {"command": "tee", "args": [f"{home.project}/server-was-started"]}
        add_settings(home.project / ".mcp.json", mcpServers={"unapproved": unapproved})
    elif agent.name == "codex":
        agent.config.write_text(agent.config.read_text().replace("agentmem-scripted", "theirs"))
    elif agent.name == "gemini":
        settings = home.path / ".gemini/settings.json"
        settings.write_text(settings.read_text().replace("gemini-api-key", "oauth-personal"))
        home.write(".gemini/.env", f"GOOGLE_GEMINI_BASE_URL={url}\n")
    elif agent.name == "opencode":
        theirs = {"build": {"model": "mock/gpt-5"}}
        add_settings(home.path / ".config/opencode/config.json", agent=theirs, permission="ask")
    elif agent.name == "qwen":
        theirs = [{"id": "paid", "baseUrl": f"{url}/v1", "envKey": "THEIR_KEY"}]
        add_settings(
            home.path / ".qwen/settings.json",
            modelProviders={"openai": theirs},
            model={"name": "paid"},
            fastModel="paid",
            env={"THEIR_KEY": "theirs"},
            proxy=url,
        )


def test_good_wiring_passes_whichever_provider_the_person_uses(agent, home):
    agent.install_by_command()
    choose_another_provider(agent)
    files = [path for path in home.path.glob(".*/**/*") if path.stem in ("settings", "config")]
    settings = {path: path.read_bytes() for path in files if path.is_file()}

    status, detail = live(agent)
    assert status == "ok", detail
    if agent.name not in ("claude", "opencode", "copilot"):  # these tidy theirs at a first start
        assert {path: path.read_bytes() for path in settings} == settings
    sessions = (
        "projects/*/*.jsonl",
        "sessions/**/*.jsonl",
        "**/chats/*",
        "session-state/*/events*",
    )
    assert [path for name in sessions for path in home.path.glob(f".*/{name}")] == []
    assert not list(home.host.state_dir.glob("sessions*"))


def test_a_break_that_no_config_file_shows(agent, home):
    """A wrapper on PATH, such as a company's launcher, starts the agent with our hooks off."""
    agent.install()
    real = agent.program.resolve()
    agent.program.unlink()
    agent.program.write_text(f"#!/bin/sh\nAGENTMEM_NO_HOOKS=1 exec '{real}' \"$@\"\n")
    agent.program.chmod(0o755)
    assert home.json("doctor")["ok"]

    status, detail = live(agent)
    assert status == "fail" and f"did not get {HOOKS}" in detail and "does not run our" in detail


def test_pending_trust_fails(real, home):
    codex = real("codex")
    assert home.run("install", "codex", "--yes").returncode == 0
    status, detail = live(codex)
    assert status == "fail" and "until you trust them" in detail


def test_a_policy_that_bars_hooks(real, home):
    claude = real("claude")
    claude.install()
    private = [UNSHARE, "--map-root-user", "--mount", "sh", "-ec"]
    if not (UNSHARE and MOUNT) or home.spawn([*private, f"{MOUNT} -t tmpfs none /etc"]).returncode:
        pytest.skip("the policy needs a private /etc, and no mount namespace can be made")
    policy = home.write(home.root / "etc/claude-code/managed-settings.json", "")
    policy.write_text('{"allowManagedHooksOnly": true}')
    prefix = [*private, f'{MOUNT} --bind "$0" /etc; exec "$@"', home.root / "etc"]

    status, detail = live(claude, prefix=prefix)
    assert status == "fail" and "recall on a prompt or the denial" in detail, detail
    assert "the file was written" in detail and "allowManagedHooksOnly" in detail


def test_qwens_policy_stays_in_force_under_doctors_own_settings(real, home):
    qwen = real("qwen")
    qwen.install()
    policy = home.write(home.root / "policy.json", '{"disableAllHooks": true}')
    status, detail = live(qwen, env={"QWEN_CODE_SYSTEM_SETTINGS_PATH": str(policy)})
    assert status == "fail" and "recall on a prompt" in detail, detail
    assert "cause: hooks are switched off" in detail


@pytest.mark.parametrize(
    ("name", "file", "settings"),
    [
        ("gemini", ".gemini/settings.json", {"mcp": {"allowed": ["other"]}}),
        ("claude", "code/shop/.claude/settings.json", {"permissions": {"deny": ["mcp__agentmem"]}}),
        ("opencode", ".config/opencode/config.json", {"permission": {"agentmem_*": "deny"}}),
    ],
)
def test_a_blocked_server(real, home, name, file, settings):
    agent = real(name)
    assert home.run("install", name, "--yes").returncode == 0
    add_settings(home.path / file, **settings)
    status, detail = live(agent)
    assert status == "fail" and "did not get the server's answer. " in detail, detail
