"""Parses the command line into a command and its arguments, and writes the overall help."""

import argparse
from typing import NoReturn

from agentmem.base.errors import UsageError, did_you_mean
from agentmem.cli.command import Args, Command
from agentmem.cli.registry import COMMANDS, SECTIONS
from agentmem.cli_grammar import ALIASES, COMMON, split_name


class Parser(argparse.ArgumentParser):
    """An argument parser that raises UsageError instead of exiting."""

    def error(self, message: str) -> NoReturn:
        raise UsageError(message, f"Run `{self.prog} --help` for the arguments and an example.")


def split_command(words: list[str]) -> tuple[str, list[str]]:
    """Return the command's name and the other words. The name may be a group's, or empty."""
    name, rest = split_name(words)
    if name and name not in COMMANDS and not members(name):
        hint = did_you_mean(name, [*COMMANDS, *ALIASES]) or "`agentmem --help` lists the commands."
        raise UsageError(f"there is no command {name!r}", hint)
    return name, rest


def members(group: str) -> list[str]:
    """The commands of a group such as `code`."""
    return [name for name in COMMANDS if name.startswith(f"{group} ")]


def build_parser(name: str, command: Command) -> Parser:
    parser = Parser(
        prog=f"agentmem {name}",
        description=f"{COMMANDS[name].summary}.",
        epilog="example:\n  " + command.example.replace("\n", "\n  "),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # a new flag could make a script's abbreviation ambiguous
    )
    for argument in (*command.arguments, *COMMON):
        parser.add_argument(*argument.names, **argument.options)
    return parser


def parse_arguments(name: str, command: Command, words: list[str]) -> Args:
    if command.trailing and "--" in words:  # argparse would drop a second `--` among them
        at = words.index("--")
        args = parse_arguments(name, command, words[:at])
        if getattr(args, command.trailing):
            build_parser(name, command).error("there is an extra word before `--`")
        setattr(args, command.trailing, words[at + 1 :])
        return args
    parser = build_parser(name, command)
    # Intermixed parsing lets a flag stand between two words, but older Pythons lose `--` in it.
    parse = parser.parse_known_args if "--" in words else parser.parse_known_intermixed_args
    args, unknown = parse(words)
    if unknown and command.trailing:  # it may be another program's flag, with a secret in it
        flag = unknown[0].partition("=")[0] if unknown[0].startswith("--") else unknown[0][:2]
        parser.error(f"unexpected argument {flag!r}. Put `--` before a command and its flags.")
    if unknown and (not command.free_text or any(word.startswith("--") for word in unknown)):
        flags = [n for a in (*command.arguments, *COMMON) for n in a.names if n.startswith("-")]
        suggestion = did_you_mean(unknown[0], flags) if unknown[0].startswith("-") else ""
        parser.error(f"unexpected argument {unknown[0]!r}. {suggestion}".rstrip())
    if unknown:
        getattr(args, command.free_text).extend(unknown)
    return args


def overview(group: str = "") -> str:
    """The help of the whole program, or of one group."""
    lines = [f"usage: agentmem {f'{group} ' if group else ''}COMMAND [--json] [--project PATH]"]
    if not group:
        lines += ["", "Configure all your AI coding agents, and give them one shared memory."]
    for title, section in SECTIONS.items():
        names = [name for name in section if not group or name in members(group)]
        if names:
            lines += ["", f"{title}:", *(f"  {n:<16}{section[n].summary}" for n in names)]
    example = COMMANDS[members(group)[0]].load().example if group else "agentmem install"
    lines += ["", "example:", f"  {example}", "", "Every command has its own --help."]
    return "\n".join(lines)
