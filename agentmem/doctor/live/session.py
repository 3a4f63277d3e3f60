"""Run one agent through the script, with a scratch store, and clean up after it."""

import json
import secrets
import shutil
import time
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from agentmem.adapters.driver import SEARCH_TOOL, BaseDriver, LiveSession, Turn
from agentmem.base.host import SCRATCH_STORE
from agentmem.base.markers import DOCTOR_QUESTION
from agentmem.base.process import ProcessResult, run_process
from agentmem.base.settings import RULES, SOURCES_ENABLED, load_settings
from agentmem.base.settings_writer import save_settings
from agentmem.doctor.live.scripted_model import ModelRequest, ScriptedModel
from agentmem.doctor.probes.scratch import fill_store, temporary_folder
from agentmem.hooks import failure_log
from agentmem.store.memory import Fields

TIME_LIMIT_SECONDS = 120
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


class Markers(NamedTuple):
    """Random words, each only in the body of one memory, which no index shows."""

    start: str
    recall: str
    server: str
    guard: str


class LiveOutcome(NamedTuple):
    """What happened in one run."""

    markers: Markers
    requests: list[ModelRequest]
    refused: list[str]  # the other hosts that the agent or its children tried to reach
    process: ProcessResult
    written: bool  # whether the guarded file was created
    hook_errors: list[str]


def run_session(driver: BaseDriver, program: str, *, server: bool, hooks: bool) -> LiveOutcome:
    """Send one prompt. The model searches through our `server`, and with `hooks` tries a write."""
    markers = Markers(*(f"{name}{secrets.token_hex(4)}" for name in Markers._fields))
    file = driver.target.root / f"agentmem-doctor-{secrets.token_hex(6)}.txt"
    with temporary_folder(driver.host) as folder, ScriptedModel() as model:
        own = {"AGENTMEM_HOME": str(folder / SCRATCH_STORE), **_proxy_variables(model)}
        scratch = driver.host._replace(env={**driver.host.env, **own})
        fill_store(scratch, _memories(markers, file.name))
        if RULES in load_settings(driver.host).get(SOURCES_ENABLED):  # the hook gives AGENTS.md
            save_settings(scratch, {SOURCES_ENABLED: [RULES]})
        session = LiveSession(str(uuid.uuid4()), model.url, DOCTOR_QUESTION, file.name, folder, own)
        search = [driver.call(SEARCH_TOOL, {"query": "Quillon inventory"})] if server else []
        model.play(*search, *([driver.write_file(file.name, "test")] if hooks else []), Turn())
        started = time.time()
        try:
            process = _run_agent(driver, program, session)
        finally:
            _end_detached_processes(own["AGENTMEM_HOME"], started)
            written = file.exists()
            _remove([file, *driver.history(session)])
        errors = [failure.cause for failure in failure_log.recent(scratch)]
        return LiveOutcome(markers, model.requests, model.refused, process, written, errors)


def _proxy_variables(model: ScriptedModel) -> dict[str, str]:
    """Replace the person's proxy with ours, which also stops a request that goes astray."""
    variables = {**dict.fromkeys(_PROXY_VARIABLES, model.url), "NO_PROXY": model.address}
    return variables | {name.lower(): value for name, value in variables.items()}


def _memories(markers: Markers, guarded: str) -> list[Fields]:
    return [
        {"title": "Always shown", "content": f"Look for {markers.start}.", "pinned": True},
        {"title": "Zanzibar ferry timetable", "content": f"The ferry leaves {markers.recall}."},
        {"title": "Quillon inventory", "content": f"It is kept in {markers.server}."},
        {
            "title": "Frozen",
            "content": f"See {markers.guard}.",
            "files": [guarded],
            "guard": "block",
        },
    ]


def _run_agent(driver: BaseDriver, program: str, session: LiveSession) -> ProcessResult:
    launch, root = driver.launch(session), driver.target.root
    for path, content in launch.files.items():
        path.write_text(json.dumps(content), "utf-8")
    env = {
        **_inherited(driver),
        "PWD": str(root),
        **session.env,
        **driver.variables(session.url),
        **launch.env,
    }
    command = [program, *launch.arguments]
    return run_process(command, stdin="", cwd=root, env=env, timeout=TIME_LIMIT_SECONDS)


def _inherited(driver: BaseDriver) -> Mapping[str, str]:
    """Return the person's environment, without the agent's providers and their keys."""
    return {
        name: value
        for name, value in driver.host.env.items()
        if not name.upper().startswith(driver.provider_variables)
    }


def _end_detached_processes(store: str, started: float) -> None:
    """End what left the agent's process group. The scratch store in its environment marks it."""
    ended = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            # The start times that Linux gives can be a second or so early.
            if (
                process.create_time() > started - 5
                and process.environ().get("AGENTMEM_HOME") == store
            ):
                process.kill()
                ended.append(process)
    psutil.wait_procs(ended, timeout=2)


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        elif path.exists():  # in a read-only folder, unlink fails even for a missing file
            path.unlink()
