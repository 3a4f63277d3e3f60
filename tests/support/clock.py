"""Move this process's clock."""

import time

from agentmem.base.dates import DAY


def let_days_pass(monkeypatch, days):
    """Set the clock forward, or back. It keeps running."""
    seconds, nanoseconds = time.time, time.time_ns
    monkeypatch.setattr(time, "time", lambda: seconds() + days * DAY)
    monkeypatch.setattr(time, "time_ns", lambda: nanoseconds() + int(days * DAY * 1e9))
