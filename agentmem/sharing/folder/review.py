"""Show what an item from a set-up can run, since a folder can come from anyone."""

import re
from collections.abc import Iterator

from agentmem.base.secrets import redact
from agentmem.base.text import count, decode, one_line
from agentmem.sharing.front_matter import read_document
from agentmem.sharing.kinds.skill_files import SkillFile, is_text

_MAX_LINES = 200
# These are read, and never run.
_DOCUMENTS = (
    *(".md", ".mdx", ".txt", ".rst", ".json", ".yaml", ".yml", ".toml", ".csv", ".xml", ".xsd"),
    *(".css", ".html", ".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf", ".ttf", ".woff2"),
    *("license", "licence", ".gitignore"),
)
# The front matter keys with which some agent approves tools, or starts a program.
_ACTIVE_KEYS = (
    *("allowed-tools", "allowedtools", "hooks", "mcpservers", "mcp_servers", "mcp-servers"),
    *("permissionmode", "approvalmode", "permission", "agent_card_url"),
)
_TOML_KEYS = (
    r"(?m)^[ \t]*\[*(?:sandbox_\w+|approval_policy|mcp_servers|hooks|model_provider\w*"
    r"|command|args|url|base_url)\b.*"
)
_SHELL_IN_PROMPT = r"!`[^`]+`|!\{.*\}|(?s:```!.*?```)"


def review_file(path: str, file: SkillFile) -> Iterator[str]:
    """Yield a script whole, and of any other file the lines that run or approve something."""
    is_script = file.is_executable or file.content.startswith(b"#!")
    if is_script or not path.lower().endswith(_DOCUMENTS):
        if not is_text(file.content):
            yield f"{path}: a binary file of {count(len(file.content), 'byte')}"
            return
        lines = decode(file.content).splitlines()
        yield from _quoted(f"{path}, a script:", lines)
    elif path.endswith((".md", ".toml")):
        text, lines = decode(file.content), []
        for key, field in read_document(file.content).fields.items():
            lines += [f"{key}:{field.value}", *field.more] if key in _ACTIVE_KEYS else []
        lines += re.findall(_TOML_KEYS, text) if path.endswith(".toml") else []
        lines += [
            line for found in re.findall(_SHELL_IN_PROMPT, text) for line in found.split("\n")
        ]
        if lines:
            yield from _quoted(f"{path} runs or approves:", lines)


def _quoted(heading: str, lines: list[str]) -> Iterator[str]:
    yield one_line(heading)
    yield from (f"  | {redact(line)}" for line in lines[:_MAX_LINES])
    if len(lines) > _MAX_LINES:
        yield f"  and {count(len(lines) - _MAX_LINES, 'more line')}: read the file"
