"""The guard reads an `agentmem` command line as the CLI does."""

import subprocess
import sys
from itertools import product

import pytest

from agentmem.base.errors import UsageError
from agentmem.cli.parser import parse_arguments, split_command
from agentmem.cli.registry import COMMANDS
from agentmem.cli_grammar import ALIASES, COMMON, GROUPS, arg, flag
from agentmem.guards.calls import own_commands
from agentmem.guards.calls.open_commands import OPEN
from agentmem.guards.calls.own_commands import CAN_WEAKEN_A_GUARD, GuardRule, target_of


def test_every_command_that_has_a_rule_exists():
    ruled = {*CAN_WEAKEN_A_GUARD, *own_commands.PERSON_ONLY_COMMANDS, *OPEN}
    assert ruled | set(own_commands.CAN_SWITCH_GUARDS_OFF) <= set(COMMANDS)


def test_groups_aliases_and_denied_flags_exist_in_the_cli():
    assert set(GROUPS) == {name.split()[0] for name in COMMANDS if " " in name}
    assert set(ALIASES.values()) <= set(COMMANDS)
    assert not set(ALIASES) & {*COMMANDS, *GROUPS}
    flags = {n for spec in COMMANDS.values() for a in spec.load().arguments for n in a.names}
    assert flags >= own_commands.PERSON_ONLY_FLAGS


@pytest.mark.parametrize("name", CAN_WEAKEN_A_GUARD)
def test_the_rule_covers_every_argument_that_names_a_memory(name):
    rule, arguments = CAN_WEAKEN_A_GUARD[name], COMMANDS[name].load().arguments
    naming = [each.names[0] for each in arguments if each.options.get("metavar") == "ID"]
    operands = [each.names[0] for each in arguments if not each.names[0].startswith("-")]
    if rule.whole_scope:
        assert naming == []
    else:
        assert rule.arguments == arguments
        assert naming == ([rule.id_option] if rule.id_option else operands)


def spellings(argument):
    """Ways to type an option, right and wrong: abbreviated, joined, repeated, with 0-2 values."""
    value = next(iter(argument.options.get("choices", ["value"])))
    for name in argument.names:
        for typed in {name, name[:-1], name[:3]} if name.startswith("-") else ():
            yield from ([typed], [typed, value], [typed, value, value], [f"{typed}={value}"])
            yield from ([typed + value], [typed, "earlier", typed, value])


def command_lines(name, command):
    names = [name, *(alias for alias, real in ALIASES.items() if real == name)]
    options = [[], *(words for each in (*command.arguments, *COMMON) for words in spellings(each))]
    for typed, option in product(map(str.split, names), options):
        yield [*option, *typed, "one"]
        yield [*typed, *option, "one"]
        yield [*typed, "one", *option]
        yield [*typed, "one", *option, "two"]
        yield [*typed, *option, "--project", "there", "one"]
        yield [*typed, *option, "--", "one"]
        yield [*typed, "--", "one", *option]


def misread_lines(name, command):
    """The lines that the CLI accepts, and in which the guard finds other memories or project."""
    accepted, misread = 0, []
    for words in command_lines(name, command):
        try:
            found, rest = split_command(words)
            args = vars(parse_arguments(name, command, rest)) if found == name else None
        except UsageError:
            continue
        if args is not None:
            accepted += 1
            refs = args.get("ids") or list(filter(None, [args.get("id"), args.get("name")]))
            target = target_of(words)
            if not target or (target.refs, target.project) != (refs, args["project"] or ""):
                misread.append(words)
    assert accepted > 10
    return misread


@pytest.mark.parametrize("name", CAN_WEAKEN_A_GUARD)
def test_the_guard_and_argparse_agree_on_every_spelling(name):
    assert misread_lines(name, COMMANDS[name].load()) == []


@pytest.mark.parametrize(
    ("added", "understood"),
    [
        (flag("--quiet", "-q", help=""), True),
        (arg("--reason", help=""), True),
        (arg("--reason", nargs="?", help=""), False),
        (arg("--between", nargs=2, help=""), False),
    ],
)
def test_a_new_flag_is_understood_or_noticed(monkeypatch, added, understood):
    command = COMMANDS["rm"].load()
    command = command._replace(arguments=(*command.arguments, added))
    monkeypatch.setitem(CAN_WEAKEN_A_GUARD, "rm", GuardRule(command.arguments))
    assert (misread_lines("rm", command) == []) is understood


def test_a_guard_is_found_however_the_command_names_it(home, cli):
    cli("add", "Generated", "--team", "--guard", "block", "--files", "a.sql")
    cli("add", "General advice")
    others = " ".join(f"note-{number}" for number in range(30))
    for line in (
        "agentmem rm team:gener",
        f"agentmem rm {others} generated",
        "agentmem edit generated --guard $LEVEL",
        "pipx run agentmem -- rm generated",
        "for id in general generated; do agentmem rm $id; done",
        "agentmem list; " * 30 + "agentmem rm generated",
        f"agentmem rm {' '.join([others] * 10)} generated",
        f"cd .. && agentmem rm --project ~/code/{home.project.name} generated",
    ):
        assert cli.runs(line) == "deny", line
    assert cli.runs("agentmem rm local:gener") is None


def test_an_agent_cannot_switch_the_guards_off(home, cli):
    switching = (
        *("agentmem clean --yes", "uvx agentmem uninstall claude", "agentmem install --no-hooks"),
        *("agentmem init --no-hooks -y", "echo {} | python3 -m agentmem hook claude prompt --help"),
        *("agentmem review", "script -qc 'agentmem review' /dev/null"),
    )
    assert [cli.runs(line) for line in switching] == ["ask"] * len(switching)
    cli("add", "Test", "--guard", "warn", "--require", "make test")
    assert [line for line in switching if cli.runs(line) != "deny"] == []
    for line in ("clean --dry-run", "clean --help", "install --dry-run", "review --json", "doctor"):
        assert cli.runs(f"agentmem {line}") is None, line
    assert cli.runs("agentmem install --yes") == "ask"
    assert cli.at(home.path).runs(f"agentmem review --project '{home.project}'") == "deny"


def test_person_only_commands_and_flags_are_denied_without_any_guard(cli, monkeypatch):
    monkeypatch.setattr(own_commands, "PERSON_ONLY_COMMANDS", {"clean"})
    monkeypatch.setattr(own_commands, "PERSON_ONLY_FLAGS", {"--scope"})
    for line in ("clean", "--json uninstall", "backup --scope team", "list --scope=team"):
        assert cli.runs(f"agentmem {line}") == "deny", line
    for line in ("search clean", "search -- --scope", "list"):
        assert cli.runs(f"agentmem {line}") is None, line


def test_an_agent_cannot_overrule_the_secret_filter(cli):
    for line in ("add x --allow-secrets", "edit --allow-secrets x", "import b --allow-secrets"):
        assert cli.runs(f"agentmem {line}") == "deny", line


def test_the_check_imports_neither_argparse_nor_the_cli(home):
    program = "import sys, agentmem.guards.calls.own_commands; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "agentmem.cli_grammar" in loaded
    assert not {"argparse", "agentmem.cli"} & set(loaded)
