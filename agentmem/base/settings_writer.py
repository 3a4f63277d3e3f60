"""Change the settings file, keeping its comments and order."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agentmem.base.errors import Invalid
from agentmem.base.files import read_limited, write_atomically
from agentmem.base.host import Host
from agentmem.base.limits import CONFIG_FILE
from agentmem.base.locks import locked
from agentmem.base.settings import Setting, is_broken_link, settings_path
from agentmem.base.text import decode_for_edit, encode_edited, switch


def parse_value(setting: Setting[Any], typed: str) -> object:
    """Parse a setting's value as it is typed on a command line."""
    value: object = typed
    if isinstance(setting.default, bool):
        value = typed if switch(typed) is None else switch(typed)
    elif isinstance(setting.default, int) and typed.isdecimal():
        value = int(typed)
    elif isinstance(setting.default, tuple):
        value = parse_list(typed)
    return setting.check(value)


def parse_list(typed: str) -> list[str]:
    items = (item.strip(" \"'") for item in typed.strip("[]").split(","))
    return [item for item in items if item]


def save_settings(host: Host, changes: Mapping[Setting[Any], object]) -> None:
    import tomlkit  # slow to import, and most commands change no setting  # noqa: PLC0415

    path = Path(os.path.realpath(settings_path(host)))  # it may be a link into a dotfiles folder
    if is_broken_link(settings_path(host)):  # a new file would hide what the lost one said
        cause = f"{host.display(settings_path(host))}: its symlink leads nowhere"
        raise Invalid(cause, "Nothing was changed. Repair the link, or delete it.")
    with locked(host.state_dir / "settings.lock"):
        text = decode_for_edit(read_limited(path, CONFIG_FILE)) if path.exists() else ""
        try:
            document: Any = tomlkit.parse(text)
            for setting, value in changes.items():
                table, _, name = setting.key.rpartition(".")
                holder = document.setdefault(table, tomlkit.table()) if table else document
                holder[name] = setting.check(value)
        except (tomlkit.exceptions.TOMLKitError, TypeError) as error:
            raise Invalid(
                f"{host.display(path)}: {error}", "Nothing was changed. Correct the file first."
            ) from None
        write_atomically(path, encode_edited(tomlkit.dumps(document)), mode=0o600)
