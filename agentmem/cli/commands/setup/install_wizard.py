"""The questions and summary of `install` in a terminal. Nothing here writes, so Ctrl-C is safe."""

from collections.abc import Sequence
from functools import partial

import questionary
from questionary import Choice

from agentmem.adapters import registry
from agentmem.adapters.agent import Agent
from agentmem.adapters.places import InstallScope
from agentmem.api import setup
from agentmem.api.sources import is_undecided
from agentmem.base.host import Host
from agentmem.base.settings import CAPTURE_ENABLED, CLAUDE_MEMORY, SEMANTIC_ENABLED, load_settings
from agentmem.base.text import count
from agentmem.capture import opt_out
from agentmem.capture.past.discovery import find_sessions
from agentmem.cli import output
from agentmem.cli.arguments import open_memories
from agentmem.cli.command import Result, View
from agentmem.cli.commands.items.share import share_by_asking
from agentmem.cli.commands.maintain.capture_past import capture_past
from agentmem.cli.commands.setup import semantic
from agentmem.cli.commands.setup.install_apply import Choices, Extra, install_chosen
from agentmem.cli.commands.setup.sources import keep_off, readers_of_notes, share_notes, turn_on
from agentmem.cli.commands.share import transfer
from agentmem.cli.views.plan import diff_view, errors, summary_view
from agentmem.installer.plan import JobResult, has_changes
from agentmem.installer.portable import suits_dotfiles
from agentmem.installer.receipt import InstallOptions
from agentmem.installer.targets import install_target, targets
from agentmem.project.identity import is_no_project
from agentmem.rules import consent
from agentmem.rules.loading import notes_source
from agentmem.sharing.survey import is_offer, offers
from agentmem.store.search import embedding_model
from agentmem.store.store import Store

_SEMANTIC = "Recall by meaning, not only by words (downloads a model)"
_PORTABLE = "Portable paths: your config files are in git, so write $HOME"
_SHARE = "Share what your agents have (shows its plan, then asks)"
_KEYS = "(space toggles, enter accepts)"
# Without the default's inverted bar on every ticked line.
_STYLE = questionary.Style([("selected", "noreverse"), ("pointer", "fg:cyan bold")])


def run_wizard(host: Host, start: Choices, *, ask_scope: bool) -> Choices | None:
    """Ask the questions, with `start` as the defaults. Return None if the person declines."""
    install_target(host, start.scope)  # refuse now, not after the last question
    if found := offers(setup.items(host=host)):
        output.show(*(line for sentence in found for line in output.wrapped(sentence)), "")
    agents = _ask_agents(host, start.agents)
    scope = _ask_scope(host) if ask_scope else start.scope
    choices = _ask_options(host, start._replace(agents=agents, scope=scope))
    return choices if confirm(host, install_chosen(host, choices, dry_run=True).agents) else None


def confirm(host: Host, planned: Sequence[JobResult]) -> bool:
    """Sum up the planned changes, show the diff if asked, and ask whether to make them."""
    output.show("", *summary_view(host, planned, applied=False), "")
    for error in errors(planned):
        output.print_problem("error", error)
    question = "Make these changes?" if has_changes(planned) else "No file changes. Go on?"
    keys = "(Y/n, or d for the diff)" if has_changes(planned) else "(Y/n)"
    while True:
        asked = questionary.text(f"{question} {keys}", validate=_is_answer, style=_STYLE)
        answer = output.ask(asked).strip().lower()
        output.show("")
        if not answer.startswith("d"):
            return not answer.startswith("n")
        output.page(*diff_view(host, planned))


def _is_answer(typed: str) -> bool | str:
    return typed.strip().lower() in ("", "y", "yes", "n", "no", "d", "diff") or "Type y, n or d."


def _ask_agents(host: Host, chosen: Sequence[Agent]) -> list[Agent]:
    names = {agent.name for agent in chosen}
    boxes = [
        Choice(_title(agent, host), agent.name, checked=agent.name in names)
        for agent in sorted(registry.every(), key=lambda agent: agent.name not in names)
    ]
    question = questionary.checkbox(
        "Which agents should share the memory?",
        boxes,
        validate=lambda picked: bool(picked) or "Choose at least one, with the space bar.",
        instruction=_KEYS,
        style=_STYLE,
    )
    return registry.named(output.ask(question))


def _title(agent: Agent, host: Host) -> str:
    return f"{agent.title} (detected)" if agent.detected(host) else agent.title


def _ask_scope(host: Host) -> InstallScope:
    if len(targets(host)) == 1:  # there is no project here
        return "user"
    places = [
        Choice("For me, in every project", "user"),
        Choice("For this project, in files to commit", "project"),
    ]
    question = questionary.select("Where?", places, instruction=" ", style=_STYLE)
    scope: InstallScope = output.ask(question)
    return scope


def _ask_options(host: Host, start: Choices) -> Choices:
    capturing = start.capture is not False and load_settings(host).get(CAPTURE_ENABLED)
    options_by_key = {
        "mcp": ("MCP tools: the agent can search and save", start.options.mcp),
        "hooks": ("Hooks: recall on every prompt, and guards on edits", start.options.hooks),
        "capture": ("Capture what sessions learn (spends your tokens)", capturing),
        "allow_tools": ("Pre-approve all tools, not only memory_read", start.options.allow_tools),
    }
    if suits_dotfiles(install_target(host, start.scope), start.agents):
        options_by_key["portable"] = (_PORTABLE, start.portable)
    if len(targets(host)) > 1:  # the live check runs in a project
        options_by_key["live"] = (
            "Test it live: starts your agents, hooks and servers; no tokens",
            False,
        )
    if is_undecided(host):
        options_by_key["sources"] = ("Share the project's rule files and decision records", True)
    if readers := _new_readers_of_notes(host, start.agents):
        output.show(
            "",
            "Claude Code keeps private notes on you and your projects. If shared, they go to:",
            *(f"  {reader}" for reader in readers),
            "  and the provider of any agent that you wire later",
            "",
        )
        options_by_key["notes"] = (
            "Share Claude Code's memory with the providers listed above",
            False,
        )
    extras = {**_sharing(host, start), **_extras(host)}
    is_unset = SEMANTIC_ENABLED.key not in load_settings(host).chosen  # `semantic off` is kept
    ticked = (_SHARE, _SEMANTIC) if is_unset else (_SHARE,)
    boxes = [Choice(title, key, checked=on) for key, (title, on) in options_by_key.items()]
    question = questionary.checkbox(
        "What should they get?",
        [*boxes, *(Choice(title, checked=title in ticked) for title in extras)],
        validate=lambda on: "mcp" in on or "hooks" in on or "Choose the tools, the hooks or both.",
        instruction=_KEYS,
        style=_STYLE,
    )
    picked = output.ask(question)
    options = InstallOptions(*(key in picked for key in InstallOptions._fields))
    wanted = [extra for title, extra in extras.items() if title in picked]
    if "sources" in options_by_key:
        wanted.append(turn_on if "sources" in picked else keep_off)
    if "notes" in picked:
        wanted.append(share_notes)
    capture, live = "capture" in picked, "live" in picked
    portable = "portable" in picked if "portable" in options_by_key else start.portable
    return start._replace(
        options=options, capture=capture, extras=wanted, live=live, portable=portable
    )


def _new_readers_of_notes(host: Host, chosen: Sequence[Agent]) -> list[str]:
    """Name who would get Claude Code's memory, unless it is shared already or there is none."""
    keeper = next(each for each in registry.every() if notes_source(each.name) == CLAUDE_MEMORY)
    is_used = keeper.detected(host) or keeper.name in (agent.name for agent in chosen)
    if not is_used or CLAUDE_MEMORY in consent.enabled(host, load_settings(host)):
        return []
    return readers_of_notes(host, chosen)


def _sharing(host: Host, chosen: Choices) -> dict[str, Extra]:
    """Offer to share what one of the chosen agents lacks, at the chosen scope."""
    names = [agent.name for agent in chosen.agents]
    lacking = filter(is_offer, setup.items(agents=names, host=host))
    if not any((item.scope == "user") == (chosen.scope == "user") for item in lacking):
        return {}
    run = partial(setup.share, to=names, scope=chosen.scope)
    return {_SHARE: partial(share_by_asking, run=run)}


def _extras(host: Host) -> dict[str, Extra]:
    extras: dict[str, Extra] = {}
    if embedding_model.is_installed() and not load_settings(host).get(SEMANTIC_ENABLED):
        extras[_SEMANTIC] = semantic.turn_on
    if sources := transfer.found_elsewhere(host):
        output.show(
            "", "This project has memories in other tools:", *(f"  {s}" for s in sources), ""
        )
        extras["Import the memories listed above"] = transfer.import_found
    if has_earlier_sessions(host):
        extras["Learn from this project's earlier sessions (says the cost, then asks)"] = (
            capture_past
        )
    return extras


def has_earlier_sessions(host: Host) -> bool:
    """Whether `capture --past` would find a session. It reports what cannot be read."""
    with Store(host) as store:
        allowed = not store.settings.error and not opt_out.refusal(store)
        return allowed and any(find_sessions(store, lambda warning: None))


def with_project_summary(host: Host, result: Result) -> Result:
    """End the view of an install with the memories that the project now has."""

    def view() -> View:
        yield from [result.view] if isinstance(result.view, str) else result.view()
        yield from _summary(host)

    return result._replace(view=view)


def _summary(host: Host) -> View:
    memories, store = open_memories(host)
    if is_no_project(host, store.project):
        return
    stats, name = memories.stats(), store.project.name
    if not stats["total"]:
        yield f'\n{name} has no memories yet. To save one: agentmem add "Use pnpm, never npm"'
        return
    scopes = ", ".join(f"{number} {scope}" for scope, number in stats["by_scope"].items())
    yield f"\n{name} now has {count(stats['total'], 'memory')}: {scopes}."
    if stats["pinned"] or stats["guards"]:
        yield f"  {stats['pinned']} pinned, and {count(stats['guards'], 'guard')}"
    if waiting := len(memories.needing_review()):
        yield f"  {waiting} to look at: agentmem review"
