"""Formatters and linters that rewrite the files that they are given.

Only files that are named count. In a folder such a program skips what its own settings exclude, so
what it changes there is left to the comparison after the call.
"""

# The option or subcommand that makes each one write. Those with none always do.
_WRITES_WITH = {
    **dict.fromkeys(("eslint", "stylelint", "markdownlint"), ("--fix",)),
    **dict.fromkeys(("gofmt", "goimports", "gofumpt", "shfmt"), ("-w",)),
    **dict.fromkeys(("clang-format", "autopep8", "yapf"), ("-i", "--in-place")),
    **dict.fromkeys(("black", "isort", "rustfmt", "dos2unix", "unix2dos"), ()),
    "biome": ("--write", "--fix"),
    "prettier": ("--write", "-w"),
    "rubocop": ("-a", "-A", "--autocorrect", "--autocorrect-all"),
    "ruff": ("--fix", "format"),
    "sqlfluff": ("fix", "format"),
}
_ONLY_REPORT = frozenset("--diff --check-only -c --stdout --emit --info".split())

NAMES = frozenset(_WRITES_WITH)
TAKE_VALUES = tuple(
    """--config -c --exclude --extend-exclude --force-exclude --ignore-path --ignore-pattern
    --skip --stdin-filename --stdin-filepath""".split()
)


def rewrites(name: str, args: list[str]) -> bool:
    """Whether the formatter, with these arguments, writes its files."""
    if switches := _WRITES_WITH[name]:
        return "--diff" not in args and any(arg in switches for arg in args)
    return _ONLY_REPORT.isdisjoint(args)
