"""`doctor --fixtures`: install, run every hook and the server, and clean, in a temporary home."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from agentmem.adapters import registry
from agentmem.adapters.agent import Agent
from agentmem.adapters.places import Target
from agentmem.base.host import Host
from agentmem.doctor.findings import OWN, DoctorReport, Finding, by_agent
from agentmem.doctor.probes.scratch import basic_variables, temporary_folder
from agentmem.doctor.run import run_checks
from agentmem.installer.apply import apply
from agentmem.installer.install import clean_jobs, install_jobs
from agentmem.installer.plan import JobResult, plan
from agentmem.installer.receipt import InstallOptions
from agentmem.installer.targets import install_target
from agentmem.installer.wiring import Survey

_REPORT_IT = "Reinstall agentmem. If it still fails, report it with this output."
Files = dict[Path, bytes | None]


def run_self_test(host: Host, names: Sequence[str] = ()) -> DoctorReport:
    agents = registry.named(names or registry.NAMES)
    with temporary_folder(host) as folder:
        target = install_target(_temporary_host(host, folder), "user")
        for agent in agents:
            copy_fixture_home(agent.name, target.host)
        original = _files(target.host.home)

        installed = apply(target.host, install_jobs(target, agents, InstallOptions()))
        again = plan(target.host, install_jobs(target, agents, InstallOptions()))
        findings = list(map(_install_finding, installed, again))
        findings += [
            finding._replace(repair=None)
            for finding in run_checks(target.host, [agent.name for agent in agents]).findings
            # Nobody has trusted anything here or chosen a model, and the temporary store is empty.
            if finding.name not in ("trust", "capture")
            and (finding.agent != OWN or finding.status == "fail")
        ]
        cleaned = apply(target.host, clean_jobs(target, agents))
        findings += _clean_findings(target, agents, cleaned, original)
    return DoctorReport(by_agent(findings))


def fixture_home(name: str) -> Path:
    in_wheel = Path(__file__).parent / "fixtures" / "homes"
    in_checkout = Path(__file__).parents[2] / "fixtures" / "homes"
    return (in_wheel if in_wheel.is_dir() else in_checkout) / name


def copy_fixture_home(name: str, host: Host) -> None:
    """Copy an agent's fixture into `host.home`. It is kept in the Linux layout."""
    source, agent = fixture_home(name), registry.get(name)
    on_linux = agent.folders(Host(source, "linux", {}, source))
    moves = [
        (old, new)
        for old, new in zip(on_linux, agent.folders(host), strict=False)
        if old.is_relative_to(source / ".config")  # all else is the same on every system
    ]
    for file in filter(Path.is_file, source.rglob("*")):
        old, new = next((m for m in moves if file.is_relative_to(m[0])), (source, host.home))
        copy = new / file.relative_to(old)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())


def _temporary_host(host: Host, folder: Path) -> Host:
    home = folder / "fixture home"
    (home / "project").mkdir(parents=True)
    env = {**basic_variables(host), "PATH": host.env.get("PATH", "")}
    env.pop("APPDATA", None)
    env["XDG_STATE_HOME"] = str(folder / "state")  # the receipt and the backups
    return Host(home, host.system, env, home / "project")


def _install_finding(first: JobResult, second: JobResult) -> Finding:
    agent = first.job.name
    if first.error:
        return Finding(agent, "install", "fail", first.error.cause, _REPORT_IT)
    if second.changes:
        return Finding(agent, "install", "fail", "a second install would change files", _REPORT_IT)
    return Finding(agent, "install", "ok", "installed")


def _clean_findings(
    target: Target, agents: Sequence[Agent], results: Sequence[JobResult], original: Files
) -> Iterator[Finding]:
    now = _files(target.host.home)
    differing = {path for path, _ in now.items() ^ original.items()}

    def failure(agent: str, paths: set[Path]) -> Finding:
        detail = f"not as it was: {', '.join(sorted(map(target.host.display, paths)))}"
        return Finding(agent, "clean", "fail", detail, _REPORT_IT)

    for agent, result in zip(agents, results, strict=True):
        own = differing & {step.entry.path for step in Survey(target).wiring(agent).steps}
        differing -= own
        if result.error:
            yield Finding(agent.name, "clean", "fail", result.error.cause, _REPORT_IT)
        elif own:
            yield failure(agent.name, own)
        else:
            yield Finding(agent.name, "clean", "ok", "cleaned byte for byte")
    if differing:
        yield failure(OWN, differing)


def _files(folder: Path) -> Files:
    return {path: None if path.is_dir() else path.read_bytes() for path in folder.rglob("*")}
