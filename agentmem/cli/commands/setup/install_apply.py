"""Carrying out an install that the person has agreed to, and saying what is left for them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from agentmem.adapters.base import Adapter
from agentmem.adapters.entries import InstallScope, Target
from agentmem.base.errors import AgentmemError, explain
from agentmem.base.host import Host
from agentmem.base.settings import CAPTURE_ENABLED, load_settings
from agentmem.cli import output
from agentmem.cli.command import Result, View
from agentmem.cli.views.plan import errors, plan_data, succeeded, summary_view
from agentmem.installer.apply import apply
from agentmem.installer.install import install_jobs, install_target
from agentmem.installer.plan import JobResult
from agentmem.installer.receipt import InstallOptions
from agentmem.store.folders import TEAM_FOLDER

# Something more that the wizard offered, such as recall by meaning.
Extra = Callable[[Host], Result]


class Choices(NamedTuple):
    agents: Sequence[Adapter]
    scope: InstallScope
    options: InstallOptions
    capture: bool | None = None  # None leaves the setting as it is
    extras: Sequence[Extra] = ()


def run_install(host: Host, choices: Choices, *, team_folder: bool) -> Result:
    from agentmem.cli.commands.setup.doctor import report_view
    from agentmem.doctor.run import run_checks

    target = install_target(host, choices.scope, choices.options)
    if team_folder:  # before the wiring, which an error here would leave unreported
        (target.root / TEAM_FOLDER).mkdir(exist_ok=True)
    _set_capture(host, choices.capture)  # first, so that no hook ever runs with the old setting
    outcomes = apply(host, install_jobs(target, choices.agents))

    failed = {outcome.job.name for outcome in outcomes if outcome.error}
    wired = [a for a in choices.agents if a.name not in failed and a.entries(target)]
    extras, warnings = _run_extras(host, choices.extras)
    with output.progress("Running the hooks and the server"):
        report = run_checks(host, [adapter.name for adapter in wired]) if wired else None
    capturing = load_settings(host).get(CAPTURE_ENABLED)
    steps = _steps(target, wired, outcomes)

    def view() -> View:
        yield from summary_view(host, outcomes, applied=True)
        for extra in extras:
            yield ""
            yield from [extra.view] if isinstance(extra.view, str) else extra.view()
        if report:
            yield ""
            yield from report_view(report)
        if steps:
            yield "\nNext:"
            yield from (f"  {step}" for step in steps)
        if capturing and any(_gets_hooks(adapter, target) for adapter in wired):
            yield "\nCapture is on: agentmem asks your agent's model what a session taught, which"
            yield "spends your tokens. To turn it off: agentmem config capture.enabled false"

    ok = succeeded(outcomes) and report is not None and report.ok
    data = plan_data(target, outcomes, ok=ok, applied=True)
    more = {"doctor": report and report.to_json(), "capture": capturing, "steps": steps}
    return Result({**data, **more}, view, ok, warnings, errors(outcomes))


def _run_extras(host: Host, extras: Sequence[Extra]) -> tuple[list[Result], list[str]]:
    """One that fails, for want of a network say, is a warning: the wiring stands without it."""
    results: list[Result] = []
    warnings: list[str] = []
    for extra in extras:
        try:
            results.append(extra(host))
            warnings += [*results[-1].warnings, *results[-1].errors]
        except (AgentmemError, OSError) as error:
            warnings.append(str(explain(error)))
    return results, warnings


def _set_capture(host: Host, wanted: bool | None) -> None:
    if wanted is not None and wanted != load_settings(host).get(CAPTURE_ENABLED):
        from agentmem.base.settings_writer import save_settings

        save_settings(host, {CAPTURE_ENABLED: wanted})


def _gets_hooks(adapter: Adapter, target: Target) -> bool:
    return any(entry.role == "hooks" for entry in adapter.entries(target))


def _steps(target: Target, wired: Sequence[Adapter], outcomes: Sequence[JobResult]) -> list[str]:
    changed = {outcome.job.name for outcome in outcomes if outcome.changes}
    by_step: dict[str, list[str]] = {}
    for adapter in wired:
        if adapter.name in changed:
            by_step.setdefault(adapter.reload, []).append(adapter.title)
    steps = [f"{', '.join(titles)}: {step}" for step, titles in by_step.items()]
    if steps and target.scope == "project":
        steps.append("Commit these files. They do nothing for a teammate who lacks agentmem.")
    return steps
