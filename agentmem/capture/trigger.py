"""The part of capture that runs inside a hook: decide, start a detached process, return.

No process ever sleeps through the debounce. A turn that ends too soon after the last capture
leaves a ticket, and a later event in the same folder starts it. That also covers a session that
was killed, or whose agent never says that it ended.
"""

import json
import os
import site
import sys
import time

from agentmem.adapters.events import INSIDE_AGENTMEM, Event
from agentmem.adapters.transcripts import JOURNALLED
from agentmem.base.files import make_private_dir
from agentmem.base.host import Host
from agentmem.base.settings import CAPTURE_DEBOUNCE, CAPTURE_ENABLED, load_settings
from agentmem.capture.pending import CaptureJob, capture_dir, sessions_dir, waiting_jobs


def on_event(host: Host, agent_name: str, event: Event) -> None:
    if host.env.get(INSIDE_AGENTMEM) or event.subagent or not event.folder:
        return
    settings = load_settings(host)
    if not settings.get(CAPTURE_ENABLED):
        return
    debounce = settings.get(CAPTURE_DEBOUNCE)
    job = CaptureJob(agent_name, event.session, event.folder, event.transcript)
    if agent_name in JOURNALLED and not job.transcript:
        job = _add_to_journal(host, job, event)

    if event.moment == "prompt":
        _start_one_left_behind(host, job, debounce)
    elif not os.path.isfile(job.transcript):
        return
    elif event.moment == "session-end" or _is_due(host, job, debounce):
        _start(host, job, with_model=True)
    else:
        make_private_dir(job.ticket(host).parent)
        job.ticket(host).write_text(json.dumps(job))


def _add_to_journal(host: Host, job: CaptureJob, event: Event) -> CaptureJob:
    from agentmem.adapters.transcripts.fallback_log import append
    from agentmem.base.secrets import redact

    journal = job.file(host, "jsonl")
    append(journal, redact(event.prompt), redact(event.answer))
    return job._replace(transcript=str(journal))


def _start_one_left_behind(host: Host, current: CaptureJob, debounce: int) -> None:
    for job in waiting_jobs(host):
        if job.folder == current.folder and job.key != current.key and _is_due(host, job, debounce):
            # Another agent's environment may point this one's CLI at another provider.
            _start(host, job, with_model=job.agent == current.agent)
            return


def _is_due(host: Host, job: CaptureJob, debounce: int) -> bool:
    try:
        return abs(time.time() - job.file(host, "started").stat().st_mtime) >= debounce
    except FileNotFoundError:
        return True


def _start(host: Host, job: CaptureJob, *, with_model: bool) -> None:
    import subprocess

    make_private_dir(sessions_dir(host))
    job.file(host, "started").touch()
    job.ticket(host).unlink(missing_ok=True)
    # Isolated, so that a project's modules cannot shadow ours. -I alone would also hide an
    # installation made with `pip install --user`.
    isolation = "-EP" if site.ENABLE_USER_SITE else "-I"
    mode = "model" if with_model else "no-model"
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        [sys.executable, isolation, "-m", "agentmem.capture.worker", mode, *job],
        cwd=capture_dir(host),
        env={**host.env, INSIDE_AGENTMEM: "1"},
        # An agent waits for whoever holds its hook's pipes.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
