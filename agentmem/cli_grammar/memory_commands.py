"""The arguments of the commands that can change or remove an existing memory."""

from agentmem.cli_grammar.arguments import Argument, arg, flag, items
from agentmem.store.memory import GUARDS, TYPES

ID = arg("id", metavar="ID", help="a memory's id, its start, or its slug without the date")
IDS = arg("ids", nargs="+", metavar="ID", help="ids, their starts, or slugs without the date")
FILES = items("--files", metavar="PATHS", help="paths, globs or path::Symbol that it is about")
ALLOW_SECRETS = flag("--allow-secrets", help="save what looks like a secret; never for the team")


def _repeated(name: str, field: str, metavar: str, help: str) -> Argument:
    """An option that is given once for each value, since a value may hold commas."""
    return arg(name, dest=field, action="append", metavar=metavar, help=f"{help} (repeatable)")


_FIELDS = (
    arg("--type", type=str.lower, choices=TYPES, metavar="TYPE", help=", ".join(TYPES)),
    FILES,
    items("--tags", metavar="TAGS", help="tags, separated by commas"),
    arg("--description", metavar="TEXT", help="one line that says more than the title"),
    arg("--pin", dest="pinned", action="store_const", const=True, help="show at every start"),
    _repeated("--when", "when", "PHRASE", "what a request says when it needs this"),
    arg("--guard", choices=(*GUARDS, "none"), help="enforce --files and the rules below"),
    _repeated("--command", "commands", "CMD", "stop this command; with no guard, show after it"),
    _repeated("--text", "text", "TEXT", "stop edits that add this text; * is any run"),
    items("--reads", metavar="PATHS", help="stop agents from reading these files"),
    _repeated("--require", "requires", "CMD", "a command that must pass after an edit"),
    items("--within", metavar="PATHS", help="where --text and --require apply"),
    _repeated("--except", "except_", "CMD", "a command that the guard lets through"),
    flag("--team", help="keep it in the repository, to share through git"),
    arg("--global", dest="everywhere", action="store_true", help="see it in every project"),
    arg("--ttl", metavar="TIME", help="expire after 30s, 15m, 12h, 7d… or never"),
    arg("--meta", action="append", metavar="K=V", help="set metadata; K= removes a key"),
    flag("--force", help="save even if a memory has nearly this title"),
    ALLOW_SECRETS,
)

ADD = (
    arg("words", nargs="*", metavar="[TITLE] CONTENT", help="CONTENT of - reads stdin"),
    *_FIELDS,
    arg("--name", metavar="ID", help="use this id, and update the memory if it exists"),
)
EDIT = (
    ID,
    arg("--title", help="a new title"),
    arg("--content", help="new content; - reads stdin"),
    *_FIELDS,
)
RM = (IDS, flag("--purge", help="erase for good, from the trash and the caches too"))
RESTORE = (ID,)
SETTLE = arg(
    "--settle", metavar="COPY", help="settle this conflict copy: its id, or the start of it"
)
KEEP = arg("--keep", nargs="+", metavar="ID", help="keep these; `all` is all other captured ones")
DROP = arg("--drop", nargs="+", metavar="ID", help="move these to the trash; takes `all` too")
PAST = flag("--past", help="this project's earlier sessions, in every agent; asks first")
