"""Real agents from npm, run headless in a throwaway home against the scripted model."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from agentmem.adapters.agents.codex.adapter import trust_hash
from agentmem.doctor.fixture_homes import copy_fixture_home
from tests.support.home import REPOSITORY
from tests.support.offline import run_offline
from tests.support.scripted_model import Turn

CACHE = Path(os.environ.get("AGENTMEM_TEST_CACHE") or REPOSITORY / ".cache") / "agents"
NPM, NODE = shutil.which("npm"), shutil.which("node")
# Headless agents wait a second or two for a server, which a busy machine can overrun.
SERVER_WAIT_MS = 30_000
# What the agents themselves run, beyond the tools that every test home has.
EXTRA_TOOLS = [NODE, *map(shutil.which, ("grep", "head", "tail", "sort", "tr", "which", "getconf"))]


class Session(NamedTuple):
    """One run: the requests that offered tools, in order, and what the agent printed."""

    requests: list
    stdout: str
    stderr: str

    def saw(self, text):
        return any(request.count(text) for request in self.requests)

    def before(self, step):
        """The request that the model answered with that step of the script, from 0."""
        return self.requests[step]

    def added_by(self, step, text):
        """How many times that step of the script brought `text` to the model."""
        return self.requests[step + 1].count(text) - self.requests[step].count(text)


class RealAgent:
    """An agent in a lived-in home, in which the person has logged in and trusts the project."""

    name = package = version = ""

    def __init__(self, home, model, download_env):
        self.home, self.model = home, model
        self.program = home.bin / self.name
        self.program.symlink_to(self._download(download_env))
        for tool in filter(None, EXTRA_TOOLS):
            if not (home.bin / Path(tool).name).exists():
                (home.bin / Path(tool).name).symlink_to(tool)
        copy_fixture_home(self.name, home.host)
        home.env.update(self.set_up())

    def _download(self, env):
        assert NPM and NODE, "the tests against real agents need Node and npm on PATH"
        folder = CACHE / f"{self.name}-{self.version}"
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "lock"):
            if not (folder / "complete").exists():
                command = [NPM, "install", "--prefix", folder, "--no-audit", "--no-fund"]
                command.append(f"{self.package}@{self.version}")
                done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=280)
                assert done.returncode == 0, done.stderr
                (folder / "complete").touch()
        return folder / "node_modules" / ".bin" / self.name

    def set_up(self):
        """Point the agent at the model. Returns the variables that it needs."""
        raise NotImplementedError

    def headless(self, prompt):
        raise NotImplementedError

    def install(self, *flags):
        """Wire agentmem, and take the trust steps as the person would."""
        done = self.home.run("install", self.name, "--yes", "--allow-tools", *flags)
        assert done.returncode == 0, done.stdout + done.stderr
        self.trust()

    def trust(self):
        """Most agents have nothing to trust but the folder."""

    def spawn(self, argv, *, env=None, cwd=None, timeout=200):
        """Run any program where it can reach the model, and nothing else."""
        env = {**self.home.env, **(env or {})}
        return run_offline(argv, self.model, cwd=cwd or self.home.project, env=env, timeout=timeout)

    def run(self, prompt, *turns, flags=(), **options):
        """Send one prompt. The model replies with `turns`, and then says "done"."""
        self.model.play(*turns)
        earlier = len(self.model.requests)
        done = self.spawn([self.program, *self.headless(prompt), *flags], **options)
        requests = [request for request in self.model.requests[earlier:] if request.in_session]
        assert done.returncode == 0 and len(requests) >= len(turns), done.stdout + done.stderr
        return Session(requests, done.stdout, done.stderr)

    def path(self, name):
        return str(self.home.project / name)


def patch(path, old, new):
    return f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"


class Claude(RealAgent):
    name, package, version = "claude", "@anthropic-ai/claude-code", "2.1.358"

    def set_up(self):
        state = self.home.path / ".claude.json"
        trusted = {str(self.home.project): {"hasTrustDialogAccepted": True}}
        state.write_text(json.dumps({**json.loads(state.read_bytes()), "projects": trusted}))
        return {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "not-a-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": str(SERVER_WAIT_MS),
            "SHELL": str(self.home.bin / "bash"),
        }

    def headless(self, prompt):
        return ["-p", prompt, "--allowedTools", "Bash", "--permission-mode", "acceptEdits"]

    def read(self, name):
        return Turn(tool="Read", input={"file_path": self.path(name)})

    def edit(self, name, old, new):
        change = {"file_path": self.path(name), "old_string": old, "new_string": new}
        return Turn(tool="Edit", input=change)

    def shell(self, command):
        return Turn(tool="Bash", input={"command": command})

    def call(self, tool, **arguments):
        return Turn(tool=f"mcp__agentmem__{tool}", input=arguments)


class Codex(RealAgent):
    name, package, version = "codex", "@openai/codex", "0.177.3"

    @property
    def config(self):
        return self.home.path / ".codex" / "config.toml"

    def set_up(self):
        provider = f'name = "mock", base_url = "{self.model.url}/v1", wire_api = "responses"'
        self.config.write_text(
            'model_provider = "mock"\n'
            f"model_providers.mock = {{{provider}, stream_max_retries = 0}}\n"
            f"mcp_optional_startup_grace_ms = {SERVER_WAIT_MS}\n"
            "analytics.enabled = false\ncheck_for_update_on_startup = false\n"
            f"{self.config.read_text()}\n"
            f'[projects."{self.home.project}"]\ntrust_level = "trusted"\n'
        )
        return {}

    def trust(self):
        """What "Trust all and continue" records."""
        records = ""
        for file in (
            folder / ".codex/hooks.json" for folder in (self.home.path, self.home.project)
        ):
            hooks = json.loads(file.read_bytes())["hooks"] if file.exists() else {}
            for event, groups in hooks.items():
                snake = "".join(f"_{c.lower()}" if c.isupper() else c for c in event)[1:]
                for at, group in enumerate(groups):
                    header = f'[hooks.state."{file}:{snake}:{at}:0"]'
                    due = trust_hash(event, group, group["hooks"][0], self.home.host)
                    if header not in self.config.read_text():
                        records += f'\n{header}\ntrusted_hash = "{due}"\n'
        self.config.write_text(self.config.read_text() + records)

    def headless(self, prompt):
        # Its own sandbox needs privileges that containers lack.
        return ["exec", "-s", "danger-full-access", prompt]

    def script(self, tool, argument):
        """Its default model reaches every tool through JavaScript."""
        return Turn(tool="exec", input=f"text(await tools.{tool}({json.dumps(argument)}))")

    def read(self, name):
        return self.shell(f"cat {name}")

    def edit(self, name, old, new):
        return self.script("apply_patch", patch(name, old, new))

    def shell(self, command):
        return self.script("exec_command", {"cmd": command, "login": False})

    def call(self, tool, **arguments):
        return self.script(f"mcp__agentmem__{tool}", arguments)


class Gemini(RealAgent):
    name, package, version = "gemini", "@google/gemini-cli", "0.72.0"

    def set_up(self):
        folder = self.home.path / ".gemini"
        trusted = {str(self.home.project): "TRUST_FOLDER"}
        (folder / "trustedFolders.json").write_text(json.dumps(trusted))
        quiet = (
            '"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false},'
        )
        settings = folder / "settings.json"
        settings.write_text(settings.read_text().replace("{", "{\n  " + quiet, 1))
        return {
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_API_KEY": "not-a-key",
            "GEMINI_MODEL": "gemini-2.5-flash",  # or a routing model is asked first
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def headless(self, prompt):
        return ["--yolo", "-p", prompt]

    def read(self, name):
        return Turn(tool="read_file", input={"file_path": name})

    def edit(self, name, old, new):
        change = {"file_path": name, "old_string": old, "new_string": new, "instruction": "Change"}
        return Turn(tool="replace", input=change)

    def shell(self, command):
        return Turn(tool="run_shell_command", input={"command": command})

    def call(self, tool, **arguments):
        return Turn(tool=f"mcp_agentmem_{tool}", input=arguments)


class OpenCode(RealAgent):
    name, package, version = "opencode", "opencode-ai", "1.19.5"

    def set_up(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "not-a-key"},
            "models": {"m": {}, "gpt-5": {}},
        }
        config = {"model": "mock/m", "provider": {"mock": provider}, "snapshot": False}
        (self.home.path / ".config/opencode/config.json").write_text(json.dumps(config))
        return {
            "npm_config_offline": "true",  # or it waits 70 s to fetch its plugin library
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
        }

    def headless(self, prompt):
        return ["run", "--title", "test", prompt]

    def read(self, name):
        return Turn(tool="read", input={"filePath": self.path(name)})

    def edit(self, name, old, new):
        return Turn(tool="edit", input={"filePath": name, "oldString": old, "newString": new})

    def shell(self, command):
        return Turn(tool="bash", input={"command": command, "description": "Run"})

    def call(self, tool, **arguments):
        return Turn(tool=f"agentmem_{tool}", input=arguments)


class Copilot(RealAgent):
    name, package, version = "copilot", "@github/copilot", "1.0.102"

    def set_up(self):
        trusted = {"trustedFolders": [str(self.home.project)]}
        (self.home.path / ".copilot" / "config.json").write_text(json.dumps(trusted))
        unpacked = CACHE / f"{self.name}-{self.version}" / "unpacked"  # slow, so done only once
        unpacked.mkdir(exist_ok=True)
        (self.home.path / ".cache").mkdir(exist_ok=True)
        (self.home.path / ".cache" / "copilot").symlink_to(unpacked)
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "COPILOT_MODEL": "mock",
        }

    def headless(self, prompt):
        return ["-p", prompt, "--allow-all-tools", "-s"]

    def read(self, name):
        return Turn(tool="view", input={"path": self.path(name)})

    def edit(self, name, old, new):
        return Turn(tool="edit", input={"path": self.path(name), "old_str": old, "new_str": new})

    def shell(self, command):
        return Turn(tool="bash", input={"command": command, "description": "Run"})

    def call(self, tool, **arguments):
        return Turn(tool=f"agentmem-{tool}", input=arguments)


class Qwen(RealAgent):
    name, package, version = "qwen", "@qwen-code/qwen-code", "0.24.4"

    def set_up(self):
        quiet = {
            "general": {"enableAutoUpdate": False},
            "memory": {"enableManagedAutoMemory": False},
        }
        defaults = self.home.write(self.home.root / "qwen-defaults.json", json.dumps(quiet))
        return {
            "OPENAI_BASE_URL": f"{self.model.url}/v1",
            "OPENAI_API_KEY": "not-a-key",
            "OPENAI_MODEL": "mock",
            "QWEN_USAGE_STATISTICS_ENABLED": "false",
            "QWEN_CODE_SYSTEM_DEFAULTS_PATH": str(defaults),
        }

    def trust(self):
        if (self.home.project / ".qwen").exists() or (self.home.project / ".mcp.json").exists():
            done = self.spawn([self.program, "mcp", "approve", "agentmem"])
            assert done.returncode == 0, done.stdout + done.stderr

    def headless(self, prompt):
        return ["--yolo", "-p", prompt]

    def read(self, name):
        return Turn(tool="read_file", input={"file_path": self.path(name)})

    def edit(self, name, old, new):
        change = {"file_path": self.path(name), "old_string": old, "new_string": new}
        return Turn(tool="edit", input=change)

    def shell(self, command):
        return Turn(tool="run_shell_command", input={"command": command})

    def call(self, tool, **arguments):
        return Turn(tool=f"mcp__agentmem__{tool}", input=arguments)


AGENTS = {agent.name: agent for agent in (Claude, Codex, Gemini, OpenCode, Copilot, Qwen)}
