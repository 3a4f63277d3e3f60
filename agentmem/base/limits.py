"""The size limits of everything that agentmem reads."""

from typing import NamedTuple

from agentmem.base.errors import TooLarge

KIB = 1024
MIB = 1024 * KIB


class Limit(NamedTuple):
    """A maximum (`most`), with its name and how error messages write it (`label`)."""

    name: str
    most: int
    label: str

    def check(self, amount: int, what: str, hint: str = "Make it smaller, or split it.") -> None:
        """Raise TooLarge, naming `what`, if `amount` is over the limit."""
        if amount > self.most:
            raise TooLarge(f"{what} is over the {self.name} limit of {self.label}", hint)


CONTENT = Limit("memory content", 256 * KIB, "256 KiB")
# The largest content in UTF-16, with room for its front matter.
MEMORY_FILE = Limit("memory file", MIB, "1 MiB")
BATCH = Limit("batch", 100, "100 items")
# One phrase, command, text or glob of a memory's `when` or guard keys.
PATTERN = Limit("pattern", 1000, "1,000 characters")
CONFIG_FILE = Limit("config file", 64 * MIB, "64 MiB")
NESTING = Limit("nesting", 100, "100 levels")
HOOK_PAYLOAD = Limit("hook payload", 32 * MIB, "32 MiB")
IMPORT = Limit("import", 256 * MIB, "256 MiB")
SKILL = Limit("skill", 64 * MIB, "64 MiB")
SKILL_FILES = Limit("skill", 5000, "5,000 files")
# A SKILL.md, a subagent, a command or a file of instructions.
PROMPT_FILE = Limit("prompt file", MIB, "1 MiB")

# How much of one tool call is checked against the guards: see guards/budget.py.
SHELL_TOKENS = Limit("command length", 100_000, "100,000 tokens")
SHELL_NESTING = Limit("nesting", 30, "30 levels")
SHELL_GLOBS = Limit("glob", 500, "500 patterns of up to 5 wildcards")
SED_SCRIPT = Limit("sed script", 500, "500 characters")
EXPANSION = Limit("expansion", 10_000, "10,000 paths")
FILES_BELOW = Limit("folder size", 200_000, "200,000 files")
