"""Run an install that the person has agreed to, and show its result and the next steps."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from agentmem.adapters.agent import Agent
from agentmem.adapters.places import InstallScope
from agentmem.api import agents as api
from agentmem.api import setup
from agentmem.base.errors import AgentmemError, explain
from agentmem.base.host import Host
from agentmem.base.settings import load_settings
from agentmem.cli.command import Result, View
from agentmem.cli.commands.setup.doctor import report_view, running_checks
from agentmem.cli.views.items import offer_lines
from agentmem.cli.views.plan import errors, summary_view
from agentmem.installer.receipt import InstallOptions
from agentmem.rules import consent
from agentmem.sharing.survey import offers

# An optional step that the wizard offers, such as recall by meaning.
Extra = Callable[[Host], Result]


class Choices(NamedTuple):
    """What to install, from the command line or the wizard."""

    agents: Sequence[Agent]  # empty means the default ones
    scope: InstallScope
    options: InstallOptions
    capture: bool | None = None  # None leaves the setting as it is
    extras: Sequence[Extra] = ()
    portable: bool = False
    team_folder: bool = False
    live: bool = False  # whether the checks also start the agents


def install_chosen(host: Host, choices: Choices, *, dry_run: bool) -> api.InstallResult:
    """Call the API with these choices. The checks are left for later."""
    return api.install(
        [agent.name for agent in choices.agents] or None,
        scope=choices.scope,
        dry_run=dry_run,
        mcp=choices.options.mcp,
        hooks=choices.options.hooks,
        allow_tools=choices.options.allow_tools,
        capture=choices.capture,
        team_folder=choices.team_folder,
        check=False,
        portable=choices.portable,
        host=host,
    )


def run_install(host: Host, choices: Choices) -> Result:
    """Install, run the extras, and then check, so that the checks cover the extras too."""
    result = install_chosen(host, choices, dry_run=False)
    extras, warnings = _run_extras(host, choices.extras)
    with running_checks(live=choices.live):
        result = api.check_install(result, live=choices.live)
    items = setup.items(host=host)
    view = partial(_view, host, result, extras, list(offer_lines(items)))
    data = {**result.to_json(), "sources": consent.enabled(host, load_settings(host))}
    data["could_share"] = offers(items)
    return Result(data, view, result.ok, warnings, errors(result.agents))


def _view(
    host: Host, result: api.InstallResult, extras: Sequence[Result], offer: Sequence[str]
) -> View:
    yield from summary_view(host, result.agents, applied=True)
    for extra in extras:
        yield ""
        yield from [extra.view] if isinstance(extra.view, str) else extra.view()
    if result.doctor:
        yield ""
        yield from report_view(result.doctor)
    if result.steps:
        yield "\nNext:"
        yield from (f"  {step}" for step in result.steps)
    if offer:
        yield from ("", *offer)
    if result.capture and result.hooked:
        yield f"\n{api.CAPTURE_NOTICE}"


def _run_extras(host: Host, extras: Sequence[Extra]) -> tuple[list[Result], list[str]]:
    """Run each extra. A failure is only a warning, because the wiring works without it."""
    results: list[Result] = []
    warnings: list[str] = []
    for extra in extras:
        try:
            results.append(extra(host))
            warnings += [*results[-1].warnings, *results[-1].errors]
        except (AgentmemError, OSError) as error:
            warnings.append(str(explain(error)))
    return results, warnings
