"""`guard-check`, for CI and for pre-commit."""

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
    verdict = check_changes(open_store(host), args.base, staged=args.staged, allow=args.allow or ())
    data = {
        "ok": verdict.ok,
        "base": verdict.base,
        "changed": len(verdict.changed),
        "violations": [_to_json(breach) for breach in verdict.breaches],
        "allowed": [_to_json(breach) for breach in verdict.allowed],
    }
    lines = map(_annotation if args.github else _line, verdict.breaches)
    return Result(data, "\n".join([*lines, _summary(verdict)]), ok=verdict.ok)


def _to_json(breach: GuardViolation) -> dict[str, str]:
    about = {"id": breach.guard.id, "title": breach.guard.title, "reason": _reason(breach)}
    return {"path": breach.path, "guard": "block" if breach.blocks else "warn", **about}


def _reason(breach: GuardViolation) -> str:
    guard = breach.guard
    if breach.own_file:
        return f"This change removes or weakens the guard {guard.id}."
    said = guard.content if guard.title in guard.content else f"{guard.title}: {guard.content}"
    return f"{one_line(said, 300)} ({guard.id})"


def _line(breach: GuardViolation) -> str:
    return (
        f"{'block' if breach.blocks else 'warn':<6}{one_line(breach.path)}\n      {_reason(breach)}"
    )


def _annotation(breach: GuardViolation) -> str:
    """Escaped as the runner expects, so that neither a path nor a memory can add a command."""
    path = _escape(breach.path).replace(":", "%3A").replace(",", "%2C")
    level = "error" if breach.blocks else "warning"
    return f"::{level} file={path},title=agentmem guard::{_escape(_reason(breach))}"


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _summary(verdict: GuardCheckResult) -> str:
    if verdict.ok:
        return f"{count(len(verdict.changed), 'changed file')}, none blocked."
    return "Blocked. If the change is intended, run it again with --allow and the guard's id."
