"""`add`, `edit` and `handoff`."""

import sys
from typing import Any, cast

from agentmem.base.dates import expiry_after
from agentmem.base.errors import UsageError
from agentmem.base.host import Host
from agentmem.base.limits import CONTENT, MEMORY_FILE
from agentmem.base.text import decode
from agentmem.cli.arguments import file_entries, open_store
from agentmem.cli.command import Args, Result, arg, command
from agentmem.cli.views import memory
from agentmem.cli_grammar.memory_commands import ADD, EDIT, FILES
from agentmem.project.identity import is_no_project
from agentmem.store.context.handoffs import handoff_fields
from agentmem.store.memory import Fields
from agentmem.store.store import Store
from agentmem.store.write import save
from agentmem.store.write.promote import promote
from agentmem.store.write.save import Saved


@command(
    *ADD,
    example='agentmem add "Use pnpm" "npm breaks the workspace links." --type convention',
)
def add(args: Args, host: Host) -> Result:
    if not 1 <= len(args.words) <= 2:
        raise UsageError(
            "add takes the content, or a title and the content",
            'Put each in quotes: agentmem add "Use pnpm" "npm breaks the workspace links."',
        )
    store = open_store(host)
    fields = _fields(store, args)
    fields["content"] = _text(args.words[-1])
    if len(args.words) == 2:
        fields["title"] = args.words[0]
    scope = _scope(args) or "local"
    return _result(
        store, "Saved", save.add(store, fields, scope=scope, force=args.force, name=args.name)
    )


@command(
    *EDIT,
    example="agentmem edit use-pnpm --tags tooling   # with no flag, opens $EDITOR",
)
def edit(args: Args, host: Host) -> Result:
    store = open_store(host)
    fields, scope = _fields(store, args), _scope(args)
    if args.title is not None:
        fields["title"] = args.title
    if args.content is not None:
        fields["content"] = _text(args.content)
    if not fields and not scope:
        from agentmem.cli.external_editor import edit_by_hand

        saved = edit_by_hand(store, args.id)
        return (
            _result(store, "Updated", saved)
            if saved
            else Result(store.get(args.id).to_json(), "No change.")
        )
    if scope and scope != store.find(args.id).scope:
        return _result(store, "Promoted", promote(store, args.id, scope, fields))
    return _result(store, "Updated", save.update(store, args.id, fields))


@command(
    arg("summary", metavar="SUMMARY", help="where the work stands; - reads stdin"),
    arg("next", nargs="?", default="", metavar="NEXT", help="what to do next"),
    FILES,
    example='agentmem handoff "Login works, logout does not" "Fix the cookie path"',
)
def handoff(args: Args, host: Host) -> Result:
    store = open_store(host)
    fields = handoff_fields(_text(args.summary), args.next, file_entries(store, args.files or ()))
    return _result(store, "Saved", save.add(store, fields)._replace(related=()))


def _fields(store: Store, args: Args) -> Fields:
    given = {
        name: getattr(args, name) for name in ("type", "tags", "description", "pinned", "guard")
    }
    fields: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if args.files is not None:
        fields["files"] = file_entries(store, args.files)
    if args.ttl is not None:
        fields["expires"] = expiry_after(args.ttl)
    if args.meta:
        fields["metadata"] = dict(map(_pair, args.meta))
    return cast(Fields, fields)


def _pair(text: str) -> tuple[str, str | None]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise UsageError("--meta takes KEY=VALUE", "For example: --meta ticket=PAY-12")
    return key, value or None


def _scope(args: Args) -> str | None:
    if args.team and args.everywhere:
        raise UsageError("a memory has one scope", "Give --team or --global, not both.")
    return "team" if args.team else "global" if args.everywhere else None


def _text(word: str) -> str:
    if word != "-":
        return word
    data = sys.stdin.buffer.read(MEMORY_FILE.most + 1)  # room for the largest content in UTF-16
    if len(data) > MEMORY_FILE.most:
        CONTENT.check(len(data), "the content")
    return decode(data)


def _result(store: Store, verb: str, saved: Saved) -> Result:
    warnings = memory.drift_warnings(store, [saved.memory])
    if saved.memory.scope == "local" and is_no_project(store.host, store.project):
        warnings.append("this folder is no project. For every project, save with --global.")
    return Result(saved.to_json(), memory.saved_text(store, verb, saved), warnings=warnings)
