"""What the person is told when a session starts: the problems that would otherwise be silent."""

from agentmem.base.text import NOT_UNICODE, count
from agentmem.project.sparse import is_left_out
from agentmem.store.folders import TEAM_FOLDER
from agentmem.store.store import Store

SPARSE_CAUSE = f"the sparse checkout leaves out {TEAM_FOLDER}/, so team memories and guards are off"
SPARSE_FIX = f"At the project's root, run: git sparse-checkout add {TEAM_FOLDER}"


def start_notice(store: Store) -> str:
    """Return a line for each kind of problem in the settings and the memory files."""
    lines = [f"agentmem: {store.settings.doubt}"] if store.settings.doubt else []
    if is_left_out(store.host, store.project.checkout, TEAM_FOLDER):
        lines.append(f"agentmem: {SPARSE_CAUSE}. {SPARSE_FIX}")
    problems = store.problems()
    left_out = {problem.path for problem in problems if not problem.usable}
    copies = _conflict_copies(left_out) if left_out else set()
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


def _conflict_copies(paths: set[str]) -> set[str]:
    from agentmem.store.format.conflict_copies import original_of  # seldom needed

    return set(filter(original_of, paths))
