"""Capture the sessions of a plan. Each is recorded as it is done, so a later run resumes."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from agentmem.capture.past.discovery import reporting
from agentmem.capture.past.plan import PastPlan, check_may_capture
from agentmem.capture.session.run import capture_facts
from agentmem.store.budget import Progress
from agentmem.store.memory import Memory
from agentmem.store.store import Store

# A model that fails this often in a row is logged out or out of credit, and gets no more sessions.
_MAX_FAILURES = 3


@dataclass
class PastResult:
    """What `capture --past` saved, and how far it came."""

    remaining: int
    captured: int = 0
    saved: list[Memory] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    # Whether the person pressed Ctrl-C.
    stopped: bool = False

    def to_json(self) -> dict[str, Any]:
        return {
            "captured": self.captured,
            "remaining": self.remaining,
            "memories": [memory.to_json() for memory in self.saved],
            "failures": list(dict.fromkeys(self.failures)),
            "stopped": self.stopped,
        }


def capture_past(store: Store, plan: PastPlan, progress: Progress) -> PastResult:
    """Send each session to its model, and save the facts. Ctrl-C ends this with a result."""
    result = PastResult(len(plan.sessions))
    failures: Counter[str] = Counter()
    try:
        for done, (transcript, _, _, model) in enumerate(plan.sessions):
            progress(done, len(plan.sessions))
            if failures[model.name] >= _MAX_FAILURES:
                continue
            # A new store each time: a long run obeys the settings as they are now.
            with Store(store.host, by_agent=True, project=store.project) as fresh:
                check_may_capture(fresh)
                failures[model.name] += 1
                with reporting(result.failures.append):
                    report = capture_facts(fresh, transcript, model)
                    if report.failure:
                        result.failures.append(str(report.failure))
                    else:
                        failures[model.name] = 0
                        result.saved += report.saved
                        result.captured += 1
                        result.remaining -= 1
    except KeyboardInterrupt:
        result.stopped = True
    return result
