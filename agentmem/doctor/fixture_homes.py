"""The sample home folders that ship with the package, one for each agent."""

from pathlib import Path

from agentmem.adapters import registry
from agentmem.base.host import Host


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
