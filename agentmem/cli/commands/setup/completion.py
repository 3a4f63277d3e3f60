"""`completion`: print a shell's completion script."""

import argcomplete

from agentmem.base.host import Host
from agentmem.cli.command import Args, Result, command
from agentmem.cli_grammar import arg

# With the line that has a shell complete a path when we offer nothing. Two do so by themselves.
# argcomplete's own completion of paths would escape the `$` of `$HOME/notes`.
_SHELLS = {
    "bash": "",
    "zsh": "compdef '_python_argcomplete || _files' agentmem",
    "fish": "complete -c agentmem -n 'not __fish_agentmem_complete | string length -q' -F",
    "powershell": "",
}


@command(
    arg("shell", choices=list(_SHELLS), metavar="SHELL", help=", ".join(_SHELLS)),
    example='eval "$(agentmem completion bash)"   # in ~/.bashrc\n'
    'eval "$(agentmem completion zsh)"    # in ~/.zshrc, after compinit\n'
    "agentmem completion fish > ~/.config/fish/completions/agentmem.fish\n"
    "agentmem completion powershell | Out-String | Invoke-Expression   # in $PROFILE",
)
def completion(args: Args, host: Host) -> Result:
    script = argcomplete.shellcode(["agentmem"], shell=args.shell) + _SHELLS[args.shell]
    return Result({"shell": args.shell, "script": script}, script)
