"""Support for GitHub Copilot CLI."""

from pathlib import Path

from agentmem.adapters.places import AgentFolder
from agentmem.base.host import Host

FOLDER = AgentFolder(".copilot", "COPILOT_HOME", in_project=".github")


def editor_profiles(host: Host) -> list[Path]:
    """Return the user folder of each build of VS Code, installed or not."""
    return list(editor_builds(host).values())


def editor_builds(host: Host) -> dict[Path, Path]:
    """Map the folder that shows that a build of VS Code is installed to its user folder."""
    editions = ("Code", "Code - Insiders")
    folders = [host.app_config / edition for edition in editions]
    folders += [folder for edition in editions for folder in host.sandboxed_configs(edition)]
    folders.append((host.path_from("XDG_DATA_HOME") or host.home / ".local/share") / "code-server")
    # The remote side of SSH, WSL, containers and Codespaces.
    remote = (".vscode-server", ".vscode-server-insiders", ".vscode-remote")
    return {
        **{folder: folder / "User" for folder in folders},
        **{host.home / name: host.home / name / "data" / "User" for name in remote},
    }
