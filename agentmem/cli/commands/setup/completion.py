"""`completion`: print a shell's completion script, or the candidates that it asks for."""

import sys

from agentmem.base.host import Host
from agentmem.cli.command import Args, Result, command
from agentmem.cli.completion.shells import SHELLS
from agentmem.cli_grammar.arguments import arg, flag


@command(
    arg("shell", choices=list(SHELLS), metavar="SHELL", help=", ".join(SHELLS)),
    flag("--candidates", help="for the script: complete the NUL-ended words on stdin"),
    example='eval "$(agentmem completion bash)"   # in ~/.bashrc\n'
    'eval "$(agentmem completion zsh)"    # in ~/.zshrc, after compinit\n'
    "agentmem completion fish > ~/.config/fish/completions/agentmem.fish",
)
def completion(args: Args, host: Host) -> Result:
    shell = SHELLS[args.shell]
    if not args.candidates:
        return Result({"shell": args.shell, "script": shell.script}, shell.script)
    words = sys.stdin.buffer.read().decode("utf-8", "replace").removesuffix("\0").split("\0")
    found, lines = shell.ask(host, words)
    data = {"kind": found.kind, "candidates": list(found.words)}
    return Result(data, "\n".join([found.kind, *lines]))
