"""A session starts: give the overview, and tell the person of problems that would be silent."""

from agentmem.adapters.events import NOTHING, Reply
from agentmem.base.text import NOT_UNICODE, count
from agentmem.hooks.overview import give_overview
from agentmem.hooks.request import Request
from agentmem.outgoing.view import for_agent
from agentmem.state import retention
from agentmem.store.context.builder import WHAT_TO_SAVE
from agentmem.store.folders import SPARSE_CAUSE, SPARSE_FIX, TEAM_FOLDER
from agentmem.store.format.conflict_copies import original_of
from agentmem.store.store import Store
from agentmem.store.write.trash import clear_in_passing


def handle(request: Request) -> Reply:
    event = request.event
    retention.expire(request.host)
    with request.open_store() as store:
        reply = give_overview(for_agent(store, event.agent), event, WHAT_TO_SAVE)
        if reply is None:
            return NOTHING
        clear_in_passing(store)
        return reply._replace(notice=_problems(store))


def _problems(store: Store) -> str:
    """Return a line for each kind of problem in the settings and the memory files."""
    lines = [f"agentmem: {store.settings.error}"] if store.settings.error else []
    if store.project.checkout and store.project.checkout.leaves_out(store.host, TEAM_FOLDER):
        lines.append(f"agentmem: {SPARSE_CAUSE}. {SPARSE_FIX}")
    problems = store.problems()
    left_out = {problem.path for problem in problems if not problem.usable}
    copies = set(filter(original_of, left_out))
    if unreadable := left_out - copies:
        files = count(len(unreadable), "memory file")
        lines.append(f"agentmem cannot read {files}. Run `agentmem doctor`.")
    if copies:
        files = count(len(copies), "conflict copy")
        lines.append(f"agentmem left out {files} that syncing made. Run `agentmem review`.")
    if assumed := sum(problem.cause == NOT_UNICODE for problem in problems):
        files = count(assumed, "memory file")
        lines.append(f"agentmem had to assume the encoding of {files}. Run `agentmem doctor`.")
    return "\n".join(lines)
