"""`guard-check`: check a commit against the guards, in CI or before committing."""

from agentmem.base.host import Host
from agentmem.base.text import count, one_line
from agentmem.cli.arguments import open_store
from agentmem.cli.command import Args, Result, arg, command, flag, items
from agentmem.store.guards.commit_check import GuardCheckResult, check_changes
from agentmem.store.guards.violations import GuardViolation


@command(
    arg(
        "--base", metavar="REF", help="compare with this commit, using its guards (default HEAD^1)"
    ),
    flag("--staged", help="check what is staged, against HEAD"),
    items("--allow", metavar="ID", help="let this guard's files change, as intended"),
    flag("--github", help="print GitHub Actions annotations"),
    example="agentmem guard-check --base origin/main",
)
def guard_check(args: Args, host: Host) -> Result:
    result = check_changes(open_store(host), args.base, staged=args.staged, allow=args.allow or ())
    data = {
        "ok": result.ok,
        "base": result.base,
        "changed": len(result.changed),
        "violations": [_to_json(violation) for violation in result.breaches],
        "allowed": [_to_json(violation) for violation in result.allowed],
    }
    lines = map(_annotation if args.github else _line, result.breaches)
    return Result(data, "\n".join([*lines, _summary(result)]), ok=result.ok)


def _to_json(violation: GuardViolation) -> dict[str, str]:
    about = {"id": violation.guard.id, "title": violation.guard.title, "reason": _reason(violation)}
    return {"path": violation.path, "guard": "block" if violation.blocks else "warn", **about}


def _reason(violation: GuardViolation) -> str:
    guard = violation.guard
    if violation.own_file:
        return f"This change removes or weakens the guard {guard.id}."
    text = guard.content if guard.title in guard.content else f"{guard.title}: {guard.content}"
    return f"{one_line(text, 300)} ({guard.id})"


def _line(violation: GuardViolation) -> str:
    level = "block" if violation.blocks else "warn"
    return f"{level:<6}{one_line(violation.path)}\n      {_reason(violation)}"


def _annotation(violation: GuardViolation) -> str:
    """Format a GitHub Actions annotation, escaped so that no path or memory can add a command."""
    path = _escape(violation.path).replace(":", "%3A").replace(",", "%2C")
    level = "error" if violation.blocks else "warning"
    return f"::{level} file={path},title=agentmem guard::{_escape(_reason(violation))}"


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _summary(result: GuardCheckResult) -> str:
    if result.ok:
        return f"{count(len(result.changed), 'changed file')}, none blocked."
    return "Blocked. If the change is intended, run it again with --allow and the guard's id."
