"""The `agentmem` command."""

import sys


def main() -> int:
    # Hooks run on every prompt and must never exit with argparse's 2, so they skip the CLI.
    if sys.argv[1:2] == ["hook"] and sys.argv[2:3] not in (["-h"], ["--help"]):
        from agentmem.hooks.main import run_hook

        return run_hook(sys.argv[2:])

    from agentmem.cli.main import run_cli

    return run_cli(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
