"""`agentmem sources`: what is read in place, and which agent already loads it."""

from collections.abc import Iterator

from agentmem.api import sources as api
from agentmem.base.host import Host
from agentmem.base.settings import ADR, CLAUDE_MEMORY, RULES
from agentmem.base.text import count, one_line
from agentmem.cli import output
from agentmem.cli.command import Args, Result, View, arg, command
from agentmem.sources.summary import SourceFileStatus

ABOUT = {
    RULES: "rule files such as AGENTS.md",
    ADR: "decision records",
    CLAUDE_MEMORY: "Claude Code's own memory",
}
_MAX_FILES_SHOWN = 20


@command(
    arg("switch", nargs="?", choices=("on", "off"), help="leave out to see what each holds here"),
    arg("name", nargs="*", metavar="NAME", help=f"any of: {', '.join(ABOUT)}. Default: all"),
    example="agentmem sources\nagentmem sources on rules adr",
)
def sources(args: Args, host: Host) -> Result:
    if args.switch:
        (api.enable if args.switch == "on" else api.disable)(*args.name, host=host)
    status = api.status(host=host)
    return Result(status.to_json(), lambda: _view(status), warnings=status.warnings)


def turn_on(host: Host) -> Result:
    """Turn every source on, as a step of `install`, and say what that shares."""
    enabled = api.enable(host=host)
    files = [each for each in api.status(host=host).files if each.sections]
    here = f" This project has {count(len(files), 'such file')}." if files else ""
    return Result(
        {"sources": enabled},
        "Sources are on: each agent is given the rule files, decision records and Claude Code\n"
        f"memory that it would not load by itself.{here}\n"
        "To see them: agentmem sources. To turn them off: agentmem sources off",
    )


def keep_off(host: Host) -> Result:
    """Record that the person declined, so that a later `install --yes` does not turn them on."""
    return Result({"sources": api.disable(host=host)}, "Sources are off: see `agentmem sources`.")


def _view(status: api.SourcesStatus) -> View:
    for name, about in ABOUT.items():
        files = [each for each in status.files if each.source == name]
        held = f"{count(len(files), 'file')} here" if files else "none here"
        yield f"{name} ({'on' if name in status.enabled else 'off'}): {about}, {held}"
        for file in files[:_MAX_FILES_SHOWN]:
            yield from _file_lines(file)
        if len(files) > _MAX_FILES_SHOWN:
            yield f"  and {len(files) - _MAX_FILES_SHOWN:,} more, which --json lists"
        yield ""
    if any(each.sections for each in status.files):
        table = output.table("Agent", "Loads by itself", "Twice", "Never")
        for each in status.agents:
            table.add_row(each.agent, *(f"{n:,}" for n in (each.loads, each.twice, each.never)))
        yield table
        yield "\nThese count sections. One that an agent never loads is recalled when it applies."
    for each in status.agents:
        if each.twice:
            paths = one_line(", ".join(each.repeated_in), 200)
            yield f"{each.agent} loads the same text from {paths}."
    if off := [name for name in ABOUT if name not in status.enabled]:
        yield f"A source that is off gives nothing. To turn on: agentmem sources on {' '.join(off)}"


def _file_lines(file: SourceFileStatus) -> Iterator[str]:
    agents = ", ".join(file.loaded_by) or "no agent"
    facts = f": {count(file.sections, 'section')}, loaded by {agents}" if file.sections else ""
    yield f"  {one_line(file.path)}{facts}"
    if file.problem:
        yield f"    {'' if file.sections else 'left out: '}{one_line(file.problem, 200)}"
