"""`promote` and `export`, which give memories to the team."""

from agentmem.base.errors import UsageError, did_you_mean
from agentmem.base.host import Host
from agentmem.base.text import count
from agentmem.cli.arguments import open_memories
from agentmem.cli.command import Args, Result, View, command
from agentmem.cli.views import memory as views
from agentmem.cli.views.plan import DONE, diff_view, errors
from agentmem.cli_grammar import ID, arg, flag
from agentmem.installer.apply import apply
from agentmem.installer.plan import has_changes, plan
from agentmem.installer.targets import target_at
from agentmem.rules.export import RULE_FILES, export_jobs, select
from agentmem.store.store import Store
from agentmem.store.write.related import Saved


@command(
    ID,
    arg("--to", choices=("team", "global"), default="team", help="team moves it; global copies it"),
    example="agentmem promote use-pnpm",
)
def promote(args: Args, host: Host) -> Result:
    memories, store = open_memories(host)
    memory = memories.promote(args.id, args.to)
    data = Saved(memory, memories.related(memory)).to_json()
    return Result(data, views.saved_text(store, "Promoted", Saved(memory)))


@command(
    arg(
        "targets",
        nargs="*",
        metavar="TARGET",
        help=f"any of: {', '.join(RULE_FILES)}; the default is agents, for AGENTS.md",
    ),
    flag("--include-local", help="add your private memories of this project"),
    flag("--check", help="write nothing, and fail if a file is out of date"),
    example="agentmem export agents claude\nagentmem export --check",
)
def export(args: Args, host: Host) -> Result:
    names = list(dict.fromkeys(map(_checked_target, args.targets or ["agents"])))
    root = target_at(host, "project").root
    with Store(host) as store:
        scopes = ("team", "local") if args.include_local else ("team",)
        memories, temporary = select(store, include_local=args.include_local)
        folders = tuple(str(folder.path) for folder in store.folders if folder.scope in scopes)
        warnings = [
            f"{host.display(problem.path)} was left out: {problem.cause}"
            for problem in store.problems()
            if not problem.usable and problem.path.startswith(folders)
        ]
    warnings += [f"{m.id} was left out: it expires, and a rule file cannot" for m in temporary]
    results = (plan if args.check else apply)(host, export_jobs(root, names, memories))
    warnings += dict.fromkeys(note for result in results for note in result.notes)
    outdated = args.check and has_changes(results)

    def view() -> View:
        if args.check:
            yield from diff_view(host, results)
        checked = [result.job.title for result in results if memories and not result.error]
        states = dict.fromkeys(checked, "up to date")
        # A target also changes a file that it imports, or that imports it.
        for change in (change for result in results for change in result.changes):
            name = change.path.relative_to(root).as_posix()
            if states.get(name) != DONE["create"]:
                states[name] = "out of date" if args.check else DONE[change.action]
        yield from (f"{name}: {state}" for name, state in states.items())
        if outdated:
            words = [*args.targets, *(["--include-local"] if args.include_local else [])]
            yield f"Run `{' '.join(['agentmem export', *words])}`, and commit the result."
        elif not memories:
            yield "The team has no conventions, decisions, gotchas or guards to export."
            yield "Save one with `agentmem add --team --type convention`, or promote your own."
        elif not args.check and not errors(results):
            yield f"{count(len(memories), 'memory')} exported."

    ok = not (errors(results) or outdated)
    targets = [{**o.to_json(), "path": str(root / RULE_FILES[o.job.name])} for o in results]
    data = {"ok": ok, "memories": [memory.id for memory in memories], "targets": targets}
    return Result(data, view, ok, warnings, errors(results))


def _checked_target(name: str) -> str:
    if name not in RULE_FILES:
        suggestion = did_you_mean(name.lower().removesuffix(".md"), RULE_FILES)
        hint = suggestion or f"The targets are: {', '.join(RULE_FILES)}."
        raise UsageError(f"there is no export target called {name}", hint)
    return name
