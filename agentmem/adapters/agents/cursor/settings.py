"""What the settings of Cursor say."""

from collections.abc import Iterator

from agentmem.adapters.agent_settings import AgentSettings
from agentmem.adapters.denials import ReadRules, permission_rules
from agentmem.adapters.places import Approval, ConfigFile
from agentmem.base.host import Host
from agentmem.base.jsondata import dig


def cli_config(host: Host) -> ConfigFile:
    xdg = host.path_from("XDG_CONFIG_HOME")
    folder = host.path_from("CURSOR_CONFIG_DIR") or (
        xdg / "cursor" if xdg else host.home / ".cursor"
    )
    return ConfigFile(folder / "cli-config.json")


class CursorSettings(AgentSettings):
    def may_approve(self, approval: Approval) -> bool:
        """Only add to a list that exists.

        The CLI writes its own file, and a new list for the editor would hide the one in the app.
        """
        exists = dig(self.read(approval.file), *approval.key) is not None
        return exists and super().may_approve(approval)

    def read_rules(self) -> Iterator[ReadRules]:
        # Cursor may have started without the variables that move its folder, so the usual counts.
        usual = ConfigFile(self.host.home / ".cursor" / "cli-config.json")
        in_project = ConfigFile(self.target.root / ".cursor" / "cli.json")
        files = dict.fromkeys([cli_config(self.host), usual, in_project])
        return permission_rules(self.target, self.read, files, ("Read",))
