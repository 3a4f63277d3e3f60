"""Show what an item from a set-up can run, since a folder can come from anyone."""

import json
import re
from collections.abc import Iterable, Iterator

from agentmem.base.secrets import redact
from agentmem.base.text import count, decode, one_line
from agentmem.installer.editors.document import ConfigDocument
from agentmem.installer.servers.jobs import WantedServer
from agentmem.installer.servers.manifest import table_from
from agentmem.installer.servers.masking import summary
from agentmem.installer.servers.secrets import SecretFinder
from agentmem.sharing.kinds.skill_files import SkillFile, is_text
from agentmem.store.format.frontmatter import split_document

# These are only named. Any other text is shown as a script.
_DATA = (
    *(".csv", ".xml", ".xsd", ".css", ".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf"),
    *(".ttf", ".woff2", "license", "licence", "license.txt", ".gitignore"),
)
_PROSE = (".md", ".mdx", ".rst")
_PROMPT_KEYS = ("prompt", "developer_instructions")
_HARMLESS_KEYS = ("name", "description")
# In a prompt: a block of code, or a line with a URL, a command to insert, or code of several words.
_ACTIVE_TEXT = r"(?ms)^[ \t]*(?:```|~~~).*?(?:^[ \t]*(?:```|~~~)|\Z)|!`[^`]*`|!\{.*?\}"
_ACTIVE_LINE = r"\w://|`[^`]+\s[^`]+`|\| *(?:ba|z)?sh\b"


def review_server(server: WantedServer, secrets: SecretFinder) -> Iterator[str]:
    """Yield a server's command or URL, and its variables, which can also load code."""
    yield one_line(f"the server {server.name}: {summary(server.definition, secrets)}")
    table = table_from(secrets.without_secrets(server.definition))
    pairs = {**table.get("env", {}), **table.get("headers", {})}
    yield from _quoted(f"{name}={value}" for name, value in pairs.items())


def review_file(path: str, file: SkillFile) -> Iterator[str]:
    """Yield a script whole. Of a prompt, yield the settings, commands and URLs."""
    name = one_line(path)
    is_script = file.is_executable or file.content.startswith(b"#!")
    if not is_text(file.content) or (not is_script and path.lower().endswith(_DATA)):
        yield f"{name}: {count(len(file.content), 'byte')}, not shown"
        return
    text = decode(file.content)
    if path.endswith(".toml") and not path.startswith("skills/"):
        lines = _of_toml(name, text)
    elif path.lower().endswith(_PROSE) and not is_script:
        lines = _of_markdown(text)
    else:
        lines = text.splitlines()
    if lines:
        yield f"{name}:"
        yield from _quoted(lines)


def _of_toml(name: str, text: str) -> list[str]:
    """Return the values as they are parsed, so that no quoting or escape hides one."""
    lines = []
    for key, value in ConfigDocument(name, "toml", text).table().items():
        if key in _PROMPT_KEYS:
            lines += _of_prompt(str(value))
        elif key not in _HARMLESS_KEYS:
            lines.append(f"{key} = {json.dumps(value, ensure_ascii=False, default=str)}")
    return lines


def _of_markdown(text: str) -> list[str]:
    document = split_document(text)
    is_harmless = re.compile(rf"(?:{'|'.join(_HARMLESS_KEYS)}): ").match
    settings = [line for line in document.header or () if not is_harmless(line)]
    return [*settings, *_of_prompt(document.body)]


def _of_prompt(text: str) -> list[str]:
    blocks = [line for block in re.findall(_ACTIVE_TEXT, text) for line in block.splitlines()]
    rest = re.sub(_ACTIVE_TEXT, "", text).splitlines()
    return [*blocks, *(line for line in rest if re.search(_ACTIVE_LINE, line))]


def _quoted(lines: Iterable[str]) -> Iterator[str]:
    return (f"  | {redact(part)}" for line in lines for part in line.splitlines())
