"""`list`, `search`, `recall` and `show`."""

from agentmem.base.errors import UsageError
from agentmem.base.host import Host
from agentmem.base.text import count
from agentmem.cli.arguments import ID, file_entries, open_store, problem_warnings
from agentmem.cli.command import Args, Result, View, arg, command, flag, items, whole_number
from agentmem.cli.views import memory as views
from agentmem.store import usage
from agentmem.store.context.builder import ContextBuilder
from agentmem.store.memory import SCOPES, TYPES
from agentmem.store.read.cross_project import search_everywhere
from agentmem.store.read.listing import listing
from agentmem.store.store import Filter, Hit, Store

_FILTERS = (
    arg("--scope", choices=SCOPES, help="only this scope"),
    arg("--type", type=str.lower, choices=TYPES, metavar="TYPE", help=", ".join(TYPES)),
    items("--tags", metavar="TAGS", help="only memories with all of these tags"),
    items("--files", metavar="PATHS", help="only memories linked to one of these files"),
    flag("--stale", help="only memories whose files are gone or have changed"),
    flag("--include-expired", help="expired memories too"),
    arg("--offset", type=whole_number, default=0, metavar="N", help="skip this many"),
)
# A person gets a screenful. A program that names no limit gets everything.
_SCREENFUL = 50
# How many matches `search --stale` looks through.
_STALE_DEPTH = 1000


@command(
    *_FILTERS,
    arg("--limit", type=whole_number, metavar="N", help="show at most this many"),
    example="agentmem list --type gotcha --tags ci",
)
def list_memories(args: Args, host: Host) -> Result:
    store = open_store(host)
    wanted = _filter(store, args)
    limit = args.limit if args.limit is not None or args.json else _SCREENFUL
    page = listing(store, wanted, limit=limit, offset=args.offset, stale=args.stale)

    def view() -> View:
        yield from map(views.entry, page.memories)
        if page.more:
            yield f"\n{page.more:,} more: add --offset {page.total - page.more}"
        elif page.total:
            yield f"\n{count(page.total, 'memory')} in {store.project.name}."
        elif store.count():
            yield "No memory matches."
        else:
            yield f'No memories in {store.project.name} yet. Save one: agentmem add "…"'

    return Result(page.to_json(), view, warnings=problem_warnings(store))


@command(
    arg("words", nargs="*", metavar="WORDS", help="plain text; no syntax"),
    *_FILTERS,
    arg("--limit", type=whole_number, default=10, metavar="N", help="show at most this many"),
    flag("--all-projects", help="also the projects that the setting search.projects allows"),
    example="agentmem search staging database port",
    free_text="words",
)
def search(args: Args, host: Host) -> Result:
    store = open_store(host)
    query, wanted = _query(args.words), _filter(store, args)
    end = args.offset + args.limit
    depth = max(end + 1, _STALE_DEPTH * args.stale)
    if args.all_projects:
        found = search_everywhere(store, query, wanted, limit=depth)
    else:
        found = store.search(query, wanted, limit=depth)
    found = [hit for hit in found if not args.stale or {"stale", "changed"} & {*hit.memory.flags}]
    hits, more = found[args.offset : end], len(found) > end

    def view() -> View:
        yield from (views.entry(hit.memory, views.excerpt(hit.memory)) for hit in hits)
        if more:
            yield f"\nThere are more: add --offset {end}"
        elif not hits:
            yield "No memory matches. `agentmem list` shows what there is."

    data = {"memories": [hit.to_json() for hit in hits], "more": more}
    return Result(data, view, warnings=problem_warnings(store))


@command(
    arg("words", nargs="*", metavar="MESSAGE", help="what you would send to an agent"),
    flag("--explain", help="show the scores, and the nearest matches that were held back"),
    example='agentmem recall "why does the install fail?" --explain',
    free_text="words",
)
def recall(args: Args, host: Host) -> Result:
    store = open_store(host)
    considered = store.consider(_query(args.words))
    recalled = [hit for hit in considered if hit.confident]
    data = {"memories": [hit.to_json() for hit in recalled]}
    page = ContextBuilder()
    page.add_in_full([hit.memory for hit in recalled])
    text = page.text() or "Nothing would be recalled."
    if not args.explain:
        return Result(data, text, warnings=problem_warnings(store))

    def view() -> View:
        yield text
        yield "" if considered else "No memory has anything in common with this message."
        yield from (views.entry(hit.memory, _reason(hit)) for hit in considered)

    data["held_back"] = [hit.to_json() for hit in considered if not hit.confident]
    return Result(data, view, warnings=problem_warnings(store))


@command(ID, example="agentmem show use-pnpm")
def show(args: Args, host: Host) -> Result:
    store = open_store(host)
    memory = store.get(args.id)
    usage.record(store, [memory], "read")
    warnings = problem_warnings(store, only=memory.path)
    return Result(memory.to_json(), lambda: views.in_full(store, memory), warnings=warnings)


def _filter(store: Store, args: Args) -> Filter:
    files = file_entries(store, args.files or ())
    return Filter(args.scope, args.type, args.tags or (), files, args.include_expired)


def _query(words: list[str]) -> str:
    if not words:
        raise UsageError("there is nothing to look for", "Give a few words after the command.")
    return " ".join(words)


def _reason(hit: Hit) -> list[str]:
    return [f"{'recalled' if hit.confident else 'held back'}: {hit.why}"]
