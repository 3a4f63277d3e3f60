"""`sync`."""

from collections.abc import Iterator

from agentmem.base.host import Host
from agentmem.base.text import count
from agentmem.cli import output
from agentmem.cli.arguments import open_memories
from agentmem.cli.command import Args, Result, arg, command
from agentmem.transfer.sync.run import SyncResult

_MOST_LISTED = 10
_NO_REMOTE = (
    "This project has no git remote, so another machine finds its memories only at the same path."
)


@command(
    arg("url", nargs="?", metavar="GIT_URL", help="a private repository of your own; needed once"),
    example="agentmem sync git@github.com:you/memories.git",
)
def sync(args: Args, host: Host) -> Result:
    memories, store = open_memories(host)
    with output.progress("Syncing"):
        result = memories.sync(args.url)
    lines = list(_summary(result))
    own = f"{store.project.id}/"
    if not store.project.remote and any(path.startswith(own) for path in result.sent):
        lines.append(_NO_REMOTE)
    return Result(result.to_json(), "\n".join(lines), warnings=list(_warnings(result)))


def _summary(result: SyncResult) -> Iterator[str]:
    done = [
        text.format(count(len(paths), noun))
        for text, noun, paths in (
            ("sent {}", "memory", result.sent),
            ("sent {}", "deletion", result.sent_deletions),
            ("received {}", "memory", result.received),
            ("moved {} to the trash", "memory", result.trashed),
        )
        if paths
    ]
    yield f"Synced with {result.url}: {', '.join(done) or 'nothing to send or receive'}."
    if result.conflicts:
        yield (
            f"Two machines changed {count(len(result.conflicts), 'memory')}, and both texts are "
            "kept. To choose, run `agentmem review` in the project:"
        )
        yield from (f"  {path}" for path in result.conflicts)


def _warnings(result: SyncResult) -> Iterator[str]:
    for path, reason in result.withheld.items():
        yield f"{path} stays on this machine: {reason}"
    for path, reason in list(result.ignored.items())[:_MOST_LISTED]:
        yield f"the remote's {path} was not taken: {reason}"
    if (more := len(result.ignored) - _MOST_LISTED) > 0:
        yield f"{count(more, 'more file')} of the remote were not taken; --json lists them"
