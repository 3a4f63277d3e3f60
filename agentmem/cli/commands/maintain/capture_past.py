"""`capture --past`: show what would be sent, ask, and show what was found."""

from collections.abc import Iterator

from agentmem.base.dates import format_timestamp
from agentmem.base.host import Host
from agentmem.base.text import count, one_line
from agentmem.capture.past.plan import PastPlan, PastSession
from agentmem.capture.past.run import PastResult
from agentmem.cli import output
from agentmem.cli.arguments import open_memories
from agentmem.cli.command import Result

_MAX_LISTED = 10


def capture_past(
    host: Host, *, since: str = "", dry_run: bool = False, yes: bool = False, as_json: bool = False
) -> Result:
    """Run the command. The wizard calls this too, and it then asks as usual."""
    memories, _ = open_memories(host)
    with output.progress("Reading earlier sessions") as advance:
        plan = memories.past_sessions(since=since, progress=advance)
    shown = "\n".join(_plan_lines(plan))

    def finish(outcome: PastResult, view: str, *, ok: bool) -> Result:
        data = {**plan.to_json(), **outcome.to_json(), "dry_run": dry_run}
        return Result(data, view, ok, plan.warnings, data["failures"])

    nothing = PastResult(len(plan.sessions))
    if not plan.sessions:
        return finish(nothing, shown, ok=True)
    if dry_run or not (yes or (output.interactive() and not as_json)):
        hint = "run it without --dry-run" if dry_run else "use --yes, or run it in a terminal"
        return finish(nothing, f"{shown}\n\nNothing was sent. To go ahead, {hint}.", ok=dry_run)
    if not as_json:
        output.show(shown, "")
    if not (yes or output.confirm("Send them?", default=False)):
        return finish(nothing, "No session was sent.", ok=False)
    with output.progress("Capturing (Ctrl-C stops)") as advance:
        outcome = memories.capture_past(plan, progress=advance)
    return finish(outcome, "\n".join(_outcome_lines(outcome)), ok=not outcome.remaining)


def _plan_lines(plan: PastPlan) -> Iterator[str]:
    if plan.sessions:
        first, last = (format_timestamp(int(plan.sessions[at].ended))[:10] for at in (0, -1))
        days = first if first == last else f"{first} to {last}"
        yield f"{count(len(plan.sessions), 'earlier session')} ({days}), {_cost(plan.sessions)}:"
    elif plan.skipped:
        yield "There is no earlier session to capture."
    else:
        yield "Found no earlier session of this project."
    groups: dict[tuple[str, str], list[PastSession]] = {}
    for session in plan.sessions:
        groups.setdefault((session.transcript.agent, session.model.name), []).append(session)
    for (agent, model), sessions in groups.items():
        yield f"  {len(sessions)} of {agent}, read by {one_line(model, 80)}: {_cost(sessions)}"
    for why, number in plan.skipped.items():
        yield f"Left out {count(number, 'session')}: {why}."


def _cost(sessions: list[PastSession]) -> str:
    return f"about {round(sum(session.tokens for session in sessions), -3):,} tokens"


def _outcome_lines(outcome: PastResult) -> Iterator[str]:
    saved = outcome.saved
    yield f"Read {count(outcome.captured, 'session')}, and saved {count(len(saved), 'memory')}."
    yield from (f"  {one_line(memory.title, 100)}" for memory in saved[:_MAX_LISTED])
    if len(saved) > _MAX_LISTED:
        yield f"  and {len(saved) - _MAX_LISTED} more"
    if saved:
        yield "To keep or drop them: agentmem review"
    if outcome.remaining:
        yield f"{count(outcome.remaining, 'session')} left. The same command goes on from here."
