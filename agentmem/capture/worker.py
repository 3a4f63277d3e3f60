"""The detached process that `trigger.py` starts. It reports only to `capture.log`."""

import faulthandler
import signal
import sys
import time
from _thread import interrupt_main
from pathlib import Path
from threading import Timer

from agentmem.adapters import registry
from agentmem.adapters.transcripts.file import Transcript
from agentmem.adapters.transcripts.reader import reader_class
from agentmem.base.errors import AgentmemError, explain
from agentmem.base.host import Host
from agentmem.capture import log, opt_out
from agentmem.capture.log import CaptureResult
from agentmem.capture.pending import CaptureJob
from agentmem.capture.session.run import capture_session, capture_timeout
from agentmem.store.store import Store


def main(mode: str, job: CaptureJob) -> None:
    """Capture one session. A language model is used only if `mode` is "model"."""
    if reader_class(job.agent) is None:
        return
    time.sleep(registry.get(job.agent).protocol.transcript_delay)
    if not Path(job.transcript).is_file():  # an empty session, or deleted while it was pending
        return
    host = Host.current()._replace(cwd=Path(job.folder))
    with Store(host, by_agent=True) as store:
        if opt_out.refusal(store):
            return
        try:
            _stop_after(2 * capture_timeout(store))  # time to wait for the lock, then to run
            transcript = Transcript(Path(job.transcript), job.agent, job.session)
            capture_session(store, transcript, with_model=mode == "model", automatic=True)
        except KeyboardInterrupt:
            stopped = AgentmemError("it ran out of time or was stopped", "The next run resumes.")
            log.record(store, job.agent, CaptureResult(failure=stopped))
        except Exception as error:
            log.record(store, job.agent, CaptureResult(failure=explain(error)))


def _stop_after(seconds: float) -> None:
    """Raise KeyboardInterrupt after `seconds` or on a signal, and force an exit 30 s later.

    The exception comes first so that a model's subprocess is ended too.
    """
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    timer = Timer(seconds, interrupt_main)
    timer.daemon = True
    timer.start()
    faulthandler.dump_traceback_later(seconds + 30, exit=True)


if __name__ == "__main__":
    main(sys.argv[1], CaptureJob(*sys.argv[2:]))
