"""`backup` and `import`."""

import json
import sys
import textwrap
from collections.abc import Iterator, Sequence
from functools import partial

from agentmem.api.sources import status as sources_status
from agentmem.base.dates import parse_date
from agentmem.base.errors import UsageError
from agentmem.base.host import Host
from agentmem.base.limits import IMPORT
from agentmem.base.secrets import find_secret
from agentmem.base.settings import CLAUDE_MEMORY
from agentmem.base.text import count, decode, encoding_problem, one_line
from agentmem.cli import output
from agentmem.cli.arguments import open_store, problem_warnings
from agentmem.cli.command import Args, Result, can_ask, command
from agentmem.cli_grammar import ALLOW_SECRETS, arg, flag, items
from agentmem.project.identity import is_no_project
from agentmem.store.memory import TYPES, WRITABLE_SCOPES
from agentmem.store.store import Filter, Store
from agentmem.transfer import discover
from agentmem.transfer.backup import make_backup, why_keep_backup
from agentmem.transfer.discover import FORMATS, Source
from agentmem.transfer.importer import ImportOptions, run_import
from agentmem.transfer.result import EXISTS, FILTERED, ImportResult, SourceResult

_MAX_TITLES = 10
_MAX_SKIPPED = 50
# Never breaks a word, so that an id can be copied.
_WRAPPER = textwrap.TextWrapper(74, break_long_words=False, break_on_hyphens=False)


@command(
    arg("file", nargs="?", default="-", metavar="FILE", help="where to write; default: stdout"),
    arg("--scope", choices=WRITABLE_SCOPES, help="only this scope"),
    items("--tags", metavar="TAGS", help="only memories with all of these tags"),
    flag("--include-expired", help="expired memories too"),
    flag("--force", help="overwrite a file that is not this project's earlier backup"),
    example="agentmem backup ~/shop-memories.json",
)
def backup(args: Args, host: Host) -> Result:
    store, tags = open_store(host), args.tags or ()
    document = make_backup(store, scope=args.scope, tags=tags, expired=args.include_expired)
    warnings = problem_warnings(store)
    if unusable := {problem.path for problem in store.problems() if not problem.usable}:
        warnings.append(f"the backup lacks {count(len(unusable), 'file')} that cannot be read")
    if secret := sum(bool(find_secret(each["content"])) for each in document["memories"]):
        held = f"what looks like a secret is in {count(secret, 'memory')}"
        warnings.append(f"{held}. Keep the backup private, and import it with --allow-secrets")
    text = json.dumps(document, indent=2)
    if len(text) > IMPORT.most:
        warnings.append(f"`import` takes {IMPORT.label} at most: split it by --scope or --tags")
    if args.file == "-":
        return Result(document, text, warnings=warnings)

    why_keep = None if args.force else partial(why_keep_backup, store, document)
    path = output.write_private(host, args.file, f"{text}\n", why_keep)
    memories, links = len(document["memories"]), len(document["links"])
    message = (
        f"Wrote {count(memories, 'memory')} and {count(links, 'link')} to {host.display(path)}."
    )
    wanted = Filter(scope=args.scope, tags=tags, include_expired=True)
    expired = store.count(wanted) - store.count(wanted._replace(include_expired=False))
    if expired and not args.include_expired:
        message += f"\nLeft out {expired:,} expired; --include-expired keeps them."
    data = {"path": str(path), "memories": memories, "links": links}
    return Result(data, message, warnings=warnings)


@command(
    arg(
        "path",
        nargs="?",
        metavar="PATH",
        help="a file or folder, or - for stdin; with none, look for this project in other tools",
    ),
    arg("--from", dest="format", choices=list(FORMATS), metavar="FORMAT", help=", ".join(FORMATS)),
    flag("--dry-run", help="show what would be imported"),
    flag("--yes", "-y", help="with no PATH, import what is found without asking"),
    flag("--team", help="into the repository, to share through git"),
    arg("--global", dest="everywhere", action="store_true", help="into every project"),
    flag("--local", help="into your private memories, whatever scope a backup gives"),
    ALLOW_SECRETS,
    arg("--type", type=str.lower, choices=TYPES, metavar="TYPE", help="only this type"),
    arg("--since", metavar="DATE", help="leave out what is dated before this day"),
    arg("--source-project", metavar="NAME", help="the project's name in claude-mem, if it differs"),
    example="agentmem import\nagentmem import ~/shop-memories.json",
)
def import_memories(args: Args, host: Host) -> Result:
    flags = {"team": args.team, "global": args.everywhere, "local": args.local}
    scopes = [scope for scope, given in flags.items() if given]
    if len(scopes) > 1:
        raise UsageError("an import goes to one scope", "Give one of --team, --global and --local.")
    scope, since = next(iter(scopes), None), args.since and parse_date(args.since)
    options = ImportOptions(scope, args.type, since, args.dry_run, args.allow_secrets)
    store = open_store(host)
    if args.path is not None:
        return _result(store, _import_with_progress(store, _sources_at_path(store, args), options))

    found = discover.discover(store, args.format, args.source_project)
    if not found:
        message = (
            _found_in_place(host) or f"Found no memories of {store.project.name} in other tools."
        ) + ("\nTo import a backup, or something kept elsewhere: agentmem import PATH")
        return Result(ImportResult([], args.dry_run or not args.yes).to_json(), message)
    if args.yes:
        return _result(store, _import_with_progress(store, found, options))
    return _preview(store, found, options, may_ask=can_ask(args))


def _found_in_place(host: Host) -> str:
    """Tell the person about the files that need no import, or return "" if there are none."""
    status = sources_status(host=host)
    files = [each for each in status.files if each.sections and each.source != CLAUDE_MEMORY]
    if not files:
        return ""
    off = sorted({each.source for each in files}.difference(status.enabled))
    step = f"To share them: agentmem sources on {' '.join(off)}" if off else "See: agentmem sources"
    found = count(len(files), "rule file or decision record", "rule files or decision records")
    return f"Found {found}, which can be read in place as a source.\n{step}"


def found_elsewhere(host: Host) -> list[str]:
    """Describe each other tool that has new memories for this project, for the install wizard."""
    with open_store(host) as store:
        if is_no_project(host, store.project):
            return []
        result = run_import(store, discover.discover(store), ImportOptions(dry_run=True))
    return [
        f"{count(len(source.added), 'memory')} in {one_line(source.place)} ({source.format})"
        for source in result.sources
        if source.added
    ]


def import_found(host: Host) -> Result:
    """Import what `found_elsewhere` listed into the local scope, for the install wizard."""
    with open_store(host) as store:
        return _result(
            store, _import_with_progress(store, discover.discover(store), ImportOptions())
        )


def _sources_at_path(store: Store, args: Args) -> list[Source]:
    if args.path != "-":
        path = store.host.resolve(args.path)
        return discover.from_path(store, path, args.format, args.source_project)
    data = sys.stdin.buffer.read(IMPORT.most + 1)
    IMPORT.check(len(data), "stdin")
    warnings = [f"stdin: {problem}" for problem in [encoding_problem(data)] if problem]
    return [discover.from_text(decode(data), "stdin")._replace(warnings=warnings)]


def _import_with_progress(
    store: Store, found: Sequence[Source], options: ImportOptions
) -> ImportResult:
    with output.progress("Checking" if options.dry_run else "Importing") as progress:
        return run_import(store, found, options, progress)


def _preview(
    store: Store, found: Sequence[Source], options: ImportOptions, *, may_ask: bool
) -> Result:
    result = _import_with_progress(store, found, options._replace(dry_run=True))
    preview = _result(store, result)._replace(ok=True)
    if options.dry_run or not (result.added or result.links):
        return preview
    if not may_ask:
        return preview._replace(view=f"{preview.view}\nTo import them, add --yes.")
    output.print_text(str(preview.view))
    if not output.confirm("Import them?", default=True):
        return preview._replace(view="Nothing was imported.")
    done = _import_with_progress(store, found, options)
    return _result(store, done)._replace(view="\n".join(_found_in_places(store, done)))


def _result(store: Store, result: ImportResult) -> Result:
    lines = [line for source in result.sources for line in _source_lines(source)]
    text = "\n".join([*lines, *_found_in_places(store, result)])
    warnings = result.warnings
    if any(m.scope == "local" for m in result.added) and is_no_project(store.host, store.project):
        warnings.append("this folder is not a project. Name one with --project, or use --global.")
    return Result(result.to_json(), text, not result.refused, warnings)


def _source_lines(source: SourceResult) -> Iterator[str]:
    yield f"{one_line(source.place)} ({source.format})"
    yield from (f"  + {one_line(memory.title, 74)}" for memory in source.added[:_MAX_TITLES])
    if len(source.added) > _MAX_TITLES:
        yield f"  + and {len(source.added) - _MAX_TITLES:,} more"
    by_reason: dict[str, list[str]] = {}
    # Put records that need attention first, so that the limit does not hide them.
    for each in sorted(source.skipped, key=lambda each: each.code in (EXISTS, FILTERED)):
        by_reason.setdefault(each.reason, []).append(each.item)
    for reason, names in list(by_reason.items())[:_MAX_SKIPPED]:
        yield from (f"  - {name}" for name in names[:_MAX_TITLES])
        if len(names) > _MAX_TITLES:
            yield f"  - and {len(names) - _MAX_TITLES:,} more, which --json lists"
        yield textwrap.indent(_WRAPPER.fill(f"skipped: {reason}"), " " * 6)
    if len(by_reason) > _MAX_SKIPPED:
        yield "  - and more, which --json lists"
    yield ""


def _found_in_places(store: Store, result: ImportResult) -> Iterator[str]:
    yield result.summary(store.project.name)
    if not result.dry_run and any(memory.scope == "team" for memory in result.added):
        yield f"Commit {store.host.display(store.folder('team'))} to share the team's."
