"""`completion`: print a shell's completion script."""

import argcomplete

from agentmem.base.host import Host
from agentmem.cli.command import Args, Result, command
from agentmem.cli_grammar import arg

_SHELLS = ("bash", "zsh", "fish", "powershell")


@command(
    arg("shell", choices=_SHELLS, metavar="SHELL", help=", ".join(_SHELLS)),
    example='eval "$(agentmem completion bash)"   # in ~/.bashrc\n'
    'eval "$(agentmem completion zsh)"    # in ~/.zshrc, after compinit\n'
    "agentmem completion fish > ~/.config/fish/completions/agentmem.fish\n"
    "agentmem completion powershell | Out-String | Invoke-Expression   # in $PROFILE",
)
def completion(args: Args, host: Host) -> Result:
    script = argcomplete.shellcode(["agentmem"], use_defaults=False, shell=args.shell)
    return Result({"shell": args.shell, "script": script}, script)
