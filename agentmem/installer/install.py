"""Build the jobs of `install` and `clean`, one for each agent, for `plan` or `apply`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from agentmem.adapters.agent import Agent
from agentmem.adapters.places import Target
from agentmem.installer.engine import agent_job, carry_out, compare
from agentmem.installer.own_setup import own_setup, removal
from agentmem.installer.pending_files import Hunk, PendingFiles, real_path
from agentmem.installer.plan import InstallJob
from agentmem.installer.portable import home_programs
from agentmem.installer.receipt import InstallOptions, Receipt
from agentmem.installer.wiring import Survey, Wiring


def install_jobs(
    target: Target, agents: Sequence[Agent], options: InstallOptions, *, portable: bool = False
) -> list[InstallJob]:
    jobs = []
    for agent in agents:
        job = agent_job(target, agent, partial(_install, agent, target, options, portable))
        jobs.append(job._replace(snippet=partial(_snippet, agent, target, options)))
    if target.host.path_from("AGENTMEM_HOME"):
        jobs.append(InstallJob("agentmem", "AGENTMEM_HOME", _write_store_pointer))
    return jobs


def clean_jobs(target: Target, agents: Sequence[Agent]) -> list[InstallJob]:
    return [agent_job(target, agent, partial(_clean, agent, agents, target)) for agent in agents]


def orphaned_configs(target: Target, agents: Sequence[Agent]) -> list[Path]:
    """Return the files that install wired for these agents, in folders that they no longer use."""
    survey = Survey(target)
    names = {agent.name for agent in agents if target.scope == "user"}
    records = survey.files.receipt.files
    recorded = [path for path, record in records.items() if record.agent in names]
    if not recorded:
        return []
    in_use = {step.place[0] for agent in agents for step in survey.wiring(agent).steps}
    return [path for path in recorded if real_path(path) not in in_use and path.is_file()]


def _install(
    agent: Agent, target: Target, options: InstallOptions, portable: bool, files: PendingFiles
) -> None:
    survey = Survey(target, files)
    wiring = survey.wiring(agent, options)
    if not wiring.wanted():
        files.note(_no_entries_note(agent, target))
        return
    steps = wiring.steps
    programs = home_programs(wiring, portable=portable)
    if programs:
        setup = own_setup(agent, target, options, survey.read, programs)
        steps = compare(files, agent, target, setup)

    carry_out(files, steps, survey.used_by_others([agent], steps))
    if options.hooks and files.changes():
        for_hooks = target._replace(executable=programs.get("hooks", target.executable))
        files.note(agent.settings(for_hooks, survey.read).trust_lost())
    _record(files, wiring)


def _record(files: PendingFiles, wiring: Wiring) -> None:
    """Record the install in the receipt. What it left out may still be wired."""
    name, options, records = wiring.agent.name, wiring.options, files.receipt.files
    if wiring.target.scope == "user":
        written = (files.real(step.entry.path) for step in wiring.steps if step.intent == "put")
        for real in records.keys() & written:
            records[real] = records[real]._replace(agent=records[real].agent or name)
    wired = options._replace(
        mcp=options.mcp or bool(wiring.present("servers")),
        hooks=options.hooks or bool(wiring.present("hooks")),
    )
    files.receipt.installed(wiring.target)[name] = wired
    if wired != options:
        scope = " --scope project" if wiring.target.scope == "project" else ""
        files.note(f"What you left out is still wired. First run `agentmem clean {name}{scope}`.")


def _clean(agent: Agent, leaving: Sequence[Agent], target: Target, files: PendingFiles) -> None:
    survey = Survey(target, files)
    survey.recorded.pop(agent.name, None)
    steps = compare(files, agent, target, removal(agent, target, survey.read))
    kept = survey.used_by_others(leaving, steps)
    for step in steps:
        if step.found and step.place in kept:
            name = step.entry.open(files).name
            files.note(f"{name} stays wired: {kept[step.place]} uses it too.")
    carry_out(files, steps, kept)


def _snippet(agent: Agent, target: Target, options: InstallOptions) -> str:
    """Return the entries as they would be in empty files, for the person to paste."""
    entries = Survey(target).wiring(agent, options).wanted()
    nothing = dict.fromkeys(real_path(entry.path) for entry in entries)
    files = PendingFiles(target.host, Receipt.empty(), planned=nothing)
    for entry in entries:
        entry.put(files)
    return "\n".join(f"In {file.name}:\n{file.text}" for file in files.opened.values()).rstrip()


def _no_entries_note(agent: Agent, target: Target) -> str:
    if agent.servers.places(target):
        return "It takes only the MCP server, which was left out."
    return f"It has no files at {target.scope} scope. Run `agentmem install {agent.name}`."


def _write_store_pointer(files: PendingFiles) -> None:
    """Record where the store is, because agents start the server without AGENTMEM_HOME."""
    host = files.host
    file = files.open(host.home_pointer)
    if host.store_dir == host.home_pointer.parent:
        file.delete()
    elif file.text.strip() != str(host.store_dir):
        file.write(f"{host.store_dir}\n")
        file.hunks.append(Hunk("", [f"+ {host.store_dir}"]))
