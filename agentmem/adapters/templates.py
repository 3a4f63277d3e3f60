"""The text of the rule files and slash commands that we install for a model to read."""

from agentmem.adapters.entries import MARK

RULE = """\
## Memory

The `agentmem` MCP server holds what earlier sessions learned about this project, in every agent.

- At the start of a task, call `memory_list`, then `memory_search` with the task's key words.
- Before you change a file, search for its path. Obey a memory marked as a guard.
- Check a memory against the code before you act on it.
- Save preferences, decisions with their reasons, and gotchas with `memory_write`.
  Do not save what the code or git already says.
- Call `memory_handoff` when you stop with work unfinished.
"""

SLASH_SUMMARY = "Search or save project memories; with no words, show their status"


def slash_prompt(words: str) -> str:
    """Return the prompt of `/agentmem`. `words` is the agent's placeholder for the arguments."""
    return f"""\
Use the tools of the `agentmem` MCP server on the request below.

- If it is empty, call `memory_list`. Report the project, how many memories it has, the latest
  handoff, and the pinned memories and guards.
- If it states something to keep ("remember …", a decision, a preference), save it with
  `memory_write`, and report its id and scope.
- Otherwise call `memory_search` with it, and answer from what is found, citing ids.

Request: {words}
"""


def slash_markdown() -> str:
    """Return the `/agentmem` command as a Markdown file."""
    return f"---\n# {MARK}\ndescription: {SLASH_SUMMARY}\n---\n\n{slash_prompt('$ARGUMENTS')}"


def rule_file(front_matter: str = "") -> str:
    """Return the rule as a whole Markdown file."""
    head = f"---\n{front_matter}\n---\n\n" if front_matter else ""
    return f"{head}<!-- {MARK} -->\n\n{RULE}"
