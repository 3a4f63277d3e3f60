"""`install`, `init` and `clean`."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from agentmem.adapters import registry
from agentmem.adapters.base import Adapter
from agentmem.adapters.command_lines import NAME
from agentmem.adapters.entries import InstallScope, Target
from agentmem.base.errors import NotFound, UsageError
from agentmem.base.host import Host
from agentmem.cli import output
from agentmem.cli.command import Args, Result, View, arg, command, flag, items
from agentmem.cli.commands.setup.install_apply import Choices, run_install
from agentmem.cli.views.plan import (
    errors,
    has_changes,
    plan_data,
    preview,
    succeeded,
    summary_view,
)
from agentmem.installer.apply import apply
from agentmem.installer.backups import backups_dir
from agentmem.installer.install import clean_jobs, install_jobs, install_target, target_at
from agentmem.installer.installed import orphaned_configs, read_wired, reader, targets
from agentmem.installer.plan import JobResult, plan
from agentmem.installer.receipt import InstallOptions

_DECLINED = Result({}, "Nothing was changed.", ok=False)

_AGENTS = (
    arg("agent", nargs="*", metavar="AGENT", help=f"any of: {', '.join(registry.NAMES)}"),
    items("--agents", metavar="A,B", help="the same, as one list"),
)
_CONSENT = (
    flag("--yes", "-y", help="ask nothing"),
    flag("--dry-run", help="print the diff, and write nothing"),
)
_SCOPE = arg(
    "--scope",
    choices=("user", "project"),
    help="your own config files (the default), or this project's",
)
_OPTIONS = (
    flag("--no-mcp", help="do not wire the MCP server"),
    flag("--no-hooks", help="do not wire hooks"),
    flag("--no-capture", help="turn automatic capture off, since it spends your tokens"),
    flag("--allow-tools", help="pre-approve our MCP tools, where the agent has a setting for it"),
)


@command(
    *_AGENTS,
    _SCOPE,
    *_CONSENT,
    *_OPTIONS,
    flag("--print", help="print the server entry for any other MCP client"),
    example="agentmem install\nagentmem install claude codex --yes",
)
def install(args: Args, host: Host) -> Result:
    if args.print:
        return _print_entry(install_target(host, args.scope or "user", InstallOptions()))
    return _install(args, host, args.scope, _named(args) or _detected(host))


@command(*_AGENTS, *_CONSENT, *_OPTIONS, example="agentmem init\nagentmem init claude --yes")
def init(args: Args, host: Host) -> Result:
    agents = _named(args) or _suited_to_project(target_at(host, "project"))
    return _install(args, host, "project", agents, team_folder=True)


@command(
    *_AGENTS, _SCOPE, *_CONSENT, example="agentmem clean\nagentmem clean cursor --scope project"
)
def clean(args: Args, host: Host) -> Result:
    target = target_at(host, args.scope or "user")
    agents = _named(args) or registry.every()
    jobs = clean_jobs(target, agents)
    if args.dry_run or not args.yes:
        planned = _worth_telling(plan(host, jobs))
        if has_changes(planned):
            if args.dry_run or not _can_ask(args):
                return _unapplied(args, target, planned)
            from agentmem.cli.commands.setup.install_wizard import confirm

            if not confirm(host, planned):
                return _DECLINED
        elif args.dry_run:
            return _cleaned(target, agents, planned, applied=False)
    return _cleaned(target, agents, _worth_telling(apply(host, jobs)), applied=True)


def _named(args: Args) -> list[Adapter]:
    return registry.named([*args.agent, *(args.agents or ())])


def _detected(host: Host) -> list[Adapter]:
    return [adapter for adapter in registry.every() if adapter.detected(host)]


def _suited_to_project(target: Target) -> list[Adapter]:
    """The agents whose files the project has, or else the detected ones that read a project's."""
    used = [adapter for adapter in registry.every() if adapter.used_in(target.root)]
    return used or [adapter for adapter in _detected(target.host) if adapter.entries(target)]


def _can_ask(args: Args) -> bool:
    return output.interactive() and not args.json


def _install(
    args: Args,
    host: Host,
    scope: InstallScope | None,
    agents: Sequence[Adapter],
    *,
    team_folder: bool = False,
) -> Result:
    if args.no_mcp and args.no_hooks:
        raise UsageError("--no-mcp and --no-hooks leave nothing to wire", "Drop one of them.")
    options = InstallOptions(not args.no_mcp, not args.no_hooks, args.allow_tools)
    choices = Choices(agents, scope or "user", options, False if args.no_capture else None)
    if not (args.yes or args.dry_run) and _can_ask(args):
        from agentmem.cli.commands.setup.install_wizard import run_wizard

        chosen = run_wizard(host, choices, ask_scope=scope is None)
        return run_install(host, chosen, team_folder=team_folder) if chosen else _DECLINED

    if not agents:
        words = "init" if scope == "project" else "install"
        raise NotFound(
            "no agent was detected",
            f"Name one, as in `agentmem {words} claude`: {', '.join(registry.NAMES)}.\n"
            "For any other MCP client, run `agentmem install --print`.",
        )
    if args.yes and not args.dry_run:
        return run_install(host, choices, team_folder=team_folder)
    target = install_target(host, choices.scope, options)
    return _unapplied(args, target, plan(host, install_jobs(target, agents)))


def _unapplied(args: Args, target: Target, planned: Sequence[JobResult]) -> Result:
    """The plan alone: for --dry-run, or when nobody is there to say yes."""

    def view() -> View:
        yield from preview(target.host, planned)
        if not args.dry_run:
            yield "\nNothing was changed: there is no terminal to ask in. To go ahead, use --yes."
        elif has_changes(planned):
            yield "\nNothing was changed. To go ahead, use --yes without --dry-run."

    ok = args.dry_run and succeeded(planned)
    return Result(
        plan_data(target, planned, ok=ok, applied=False), view, ok, errors=errors(planned)
    )


def _cleaned(
    target: Target, agents: Sequence[Adapter], outcomes: Sequence[JobResult], *, applied: bool
) -> Result:
    warnings = [
        f"{target.host.display(path)} is still wired, but the agent's folder is now elsewhere. "
        "Clean again with the variables that install had, such as CODEX_HOME or CLAUDE_CONFIG_DIR."
        for path in orphaned_configs(target, agents)
    ]

    def view() -> View:
        yield from summary_view(target.host, outcomes, applied=applied)
        if not (outcomes or warnings):
            titles = ", ".join(adapter.title for adapter in agents)
            which = "" if len(agents) == len(registry.NAMES) else f" for {titles}"
            yield f"Nothing is wired{which} at {target.scope} scope."
        elif has_changes(outcomes):
            yield f"\nYour memories are kept, in {target.host.display(target.host.store_dir)}."
            copies = target.host.display(backups_dir(target.host))
            yield f"Backups of your config files, with any tokens in them: {copies}"
        yield from _wired_otherwise(target, agents)

    ok = succeeded(outcomes)
    data = plan_data(target, outcomes, ok=ok, applied=applied)
    return Result(data, view, ok, warnings, errors(outcomes))


def _wired_otherwise(target: Target, agents: Sequence[Adapter]) -> Iterator[str]:
    for other in targets(target.host):
        entries = (entry for adapter in agents for entry in adapter.all_entries(other))
        if other.scope != target.scope and any(w.found for w in read_wired(other, entries)):
            yield f"Also wired at {other.scope} scope: agentmem clean --scope {other.scope}"
    for adapter in agents:
        if adapter.plugin_enabled(target, reader(target)):
            yield f"The agentmem plugin is still enabled. Remove it in {adapter.title}."


def _worth_telling(outcomes: Sequence[JobResult]) -> list[JobResult]:
    return [outcome for outcome in outcomes if outcome.changes or outcome.notes or outcome.error]


def _print_entry(target: Target) -> Result:
    entry: dict[str, Any] = {"command": target.program, "args": ["mcp"]}
    data = {"mcpServers": {NAME: entry}}
    return Result(data, json.dumps(data, indent=2, ensure_ascii=False))
