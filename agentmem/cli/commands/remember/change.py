"""Small changes to memories that exist."""

from agentmem.base.host import Host
from agentmem.cli.arguments import IDS, open_store
from agentmem.cli.command import Args, Result, arg, command
from agentmem.cli.views import memory as views
from agentmem.cli_grammar.memory_commands import RESTORE, RM
from agentmem.store.memory import Memory
from agentmem.store.write import delete, links, save
from agentmem.store.write.trash import KEPT_DAYS

_ENDS = (
    arg("source", metavar="ID", help="the memory that the link starts from"),
    arg("target", metavar="ID", help="the memory that it points to"),
)


@command(IDS, example="agentmem pin use-pnpm")
def pin(args: Args, host: Host) -> Result:
    return _changed("Pinned", save.update_all(open_store(host), args.ids, {"pinned": True}))


@command(IDS, example="agentmem unpin use-pnpm")
def unpin(args: Args, host: Host) -> Result:
    return _changed("Unpinned", save.update_all(open_store(host), args.ids, {"pinned": False}))


@command(IDS, example="agentmem verify use-pnpm")
def verify(args: Args, host: Host) -> Result:
    store = open_store(host)
    memories = save.verify(store, args.ids)
    return _changed("Verified", memories)._replace(warnings=views.drift_warnings(store, memories))


@command(
    *_ENDS,
    arg("--type", default="related", help="related, contradicts, extends, supersedes, or your own"),
    example="agentmem link staging-db-is-on-6543 staging-db-is-on-5433 --type supersedes",
)
def link(args: Args, host: Host) -> Result:
    made = links.link(open_store(host), args.source, args.target, args.type)
    warnings = []
    if made.type == "supersedes" and made.target.guard:
        lift = f"agentmem edit {made.target.id} --guard none"
        warnings.append(f"{made.target.id} still guards its files. To lift that: {lift}")
    said = f"Linked: {made.source.id} {made.type} {made.target.id}."
    return Result(made.to_json(), said, warnings=warnings)


@command(
    *_ENDS,
    arg("--type", help="only the link of this type"),
    example="agentmem unlink use-pnpm node-version",
)
def unlink(args: Args, host: Host) -> Result:
    removed = links.unlink(open_store(host), args.source, args.target, args.type)
    return Result({"removed": removed}, "Unlinked.")


@command(*RM, example="agentmem rm use-pnpm")
def rm(args: Args, host: Host) -> Result:
    store = open_store(host)
    if args.purge:
        ids = delete.purge(store, args.ids)
        return Result({"removed": ids, "purged": True}, "\n".join(f"Erased {i}." for i in ids))
    ids = [memory.id for memory in delete.remove(store, args.ids)]
    lines = [f"Moved {memory_id} to the trash." for memory_id in ids]
    lines.append(f"For {KEPT_DAYS} days you can undo it: agentmem restore {ids[0]}")
    return Result({"removed": ids, "purged": False}, "\n".join(lines))


@command(*RESTORE, example="agentmem restore use-pnpm")
def restore(args: Args, host: Host) -> Result:
    memory = delete.restore(open_store(host), args.id)
    expired = [f"it has expired. To keep it: agentmem edit {memory.id} --ttl never"]
    return _changed("Restored", [memory])._replace(warnings=expired * ("expired" in memory.flags))


def _changed(verb: str, memories: list[Memory]) -> Result:
    """With one memory, its fields are at the top level too, as for `show`."""
    listed = [memory.to_json() for memory in memories]
    data = {**(listed[0] if len(listed) == 1 else {}), "memories": listed}
    return Result(data, "\n".join(f"{verb} {memory.id}." for memory in memories))
