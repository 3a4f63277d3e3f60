"""The values of `tools`: MCP tools, written `mcp__SERVER__TOOL`."""

import re

from agentmem.base.errors import Invalid
from agentmem.base.text import one_line

TOOL_PREFIX = "mcp__"
_PATTERN = r"mcp__[\w.*-]+?__[\w.*-]+"
_OWN_SERVER = r"mcp__(plugin_agentmem_)?agentmem[-_]"
_FORM = "Write mcp__SERVER__TOOL, or mcp__SERVER__* for all of a server's tools."


def clean_tool(item: str) -> str:
    """Normalise a value of `tools`, or raise Invalid if no call could match it."""
    pattern = item.strip()
    if re.fullmatch(r"mcp__[\w.-]*\*", pattern) and pattern.count("__") == 1:
        pattern += "__*"  # as in `mcp__*`
    shown = repr(one_line(item, 80))
    if not re.fullmatch(_PATTERN, pattern) or ".*" in pattern:
        raise Invalid(f"{shown} is not the name of an MCP tool", _advice(pattern))
    if re.match(_OWN_SERVER, pattern):
        raise Invalid(
            f"{shown} is a tool of agentmem's own server, which guards do not stop",
            "Deny it in the agent's own settings.",
        )
    return pattern


def tool_spelling(text: str) -> str | None:
    """Return the valid pattern that `text` most likely stands for, if there is one."""
    name = re.sub(r"\(.*\)$", "", text).replace(".*", "*")  # a rule's arguments, or a regex
    bare = re.sub(r"(?i)^mcp_+", "", name)
    if "__" in name:
        server, _, tool = bare.partition("__")
    elif parts := re.fullmatch(r"(.+?)[/:](.+)", bare) or re.fullmatch(r"(.+?)[_.-](.+)", bare):
        server, tool = parts.groups()  # as another agent spells it
    else:
        return None
    spelled = f"{TOOL_PREFIX}{server.replace(' ', '_')}__{tool or '*'}"
    return spelled if re.fullmatch(_PATTERN, spelled) else None


def _advice(text: str) -> str:
    if "," in text:
        return "Give each tool as a value of its own: repeat --tool."
    if spelled := tool_spelling(text):
        return f"Did you mean {one_line(spelled, 100)}? {_FORM}"
    return f"{_FORM} For an agent's own tools, guard `commands`, `files` or `reads`."
