"""`path` and `config`."""

import json

from agentmem.base.host import Host
from agentmem.base.settings import (
    SETTINGS,
    SOURCES_ENABLED,
    load_settings,
    setting_named,
    settings_path,
)
from agentmem.cli import output
from agentmem.cli.arguments import open_store
from agentmem.cli.command import Args, Result, View, command
from agentmem.cli_grammar import arg
from agentmem.rules import consent
from agentmem.store.folders import why_no_team_scope


@command(example="agentmem path")
def path(args: Args, host: Host) -> Result:
    store = open_store(host)
    project = store.project
    scopes = {folder.scope: str(folder.path) for folder in reversed(store.folders)}
    orgs = [str(folder.path) for folder in store.folders if folder.scope == "org"]
    own = {"settings": settings_path(host), "cache": host.cache_dir, "state": host.state_dir}
    data = {
        "project": project.name,
        "project_id": project.id,
        "root": str(project.root),
        "home": str(host.store_dir),
        **{scope: scopes.get(scope) for scope in ("local", "team", "global")},
        "org": orgs,
        **{name: str(where) for name, where in own.items()},
    }
    no_team = f"none: {why_no_team_scope(host, project)}"
    rows = [
        ("project", f"{project.name} ({host.display(project.root)})"),
        *(
            (s, host.display(scopes[s]) if s in scopes else no_team)
            for s in ("local", "team", "global")
        ),
        *(("org", host.display(folder)) for folder in orgs),
        *((name, host.display(where)) for name, where in own.items()),
    ]
    return Result(data, "\n".join(f"{name:<10}{value}" for name, value in rows))


@command(
    arg("key", nargs="?", metavar="KEY", help="a setting; with none, all are listed"),
    arg("value", nargs="?", metavar="VALUE", help="its new value; a list takes commas"),
    example="agentmem config capture.enabled false",
)
def config(args: Args, host: Host) -> Result:
    if args.key is None:
        return _all_settings(host)
    setting = setting_named(args.key)
    if args.value is not None:
        from agentmem.api.settings import change_setting  # reading needs none of its imports

        change_setting(host, setting, args.value)
    settings = load_settings(host)
    value = settings.get(setting)
    shown = value if isinstance(value, str) else json.dumps(value)
    text = shown if args.value is None else f"{setting.key} = {json.dumps(value)}"
    warnings = consent.warnings(host, settings) if setting is SOURCES_ENABLED else []
    return Result({"key": setting.key, "value": value}, text, warnings=warnings)


def _all_settings(host: Host) -> Result:
    settings = load_settings(host)
    values = {key: settings.get(setting) for key, setting in SETTINGS.items()}

    def view() -> View:
        for key, setting in SETTINGS.items():
            yield f"{key} = {json.dumps(values[key])}"
            yield output.styled(f"    {setting.about}", "dim")
        yield "\nChange one: agentmem config KEY VALUE"
        yield f"They are kept in {host.display(settings_path(host))}"

    data = {"settings": values, "path": str(settings_path(host))}
    return Result(data, view, warnings=consent.warnings(host, settings))
