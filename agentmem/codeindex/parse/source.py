"""Read source files as normalised text, and tell which are not worth indexing."""

from agentmem.base.errors import AgentmemError, TooLarge
from agentmem.base.files import read_limited
from agentmem.base.limits import Limit
from agentmem.base.text import decode, short_hash

TOO_LARGE, UNREADABLE = "too large", "unreadable"

_SAMPLE_LENGTH = 8000
# A bundle has a few very long lines. People's code averages about 40 characters a line.
_MINIFIED_LINE = 300
_PROSE = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc")


def normalised(data: bytes) -> str:
    """The text with LF line ends and no BOM."""
    text = decode(data)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def skip_reason(path: str, text: str) -> str:
    """Return "binary" or "minified" if the file should not be indexed, or else nothing."""
    if "\0" in text[:_SAMPLE_LENGTH]:
        return "binary"
    long_lines = (
        len(text) > _SAMPLE_LENGTH // 4 and len(text) > (text.count("\n") + 1) * _MINIFIED_LINE
    )
    return "minified" if long_lines and not path.lower().endswith(_PROSE) else ""


def read_source(path: str, limit: int) -> tuple[str, bytes]:
    """Return a file's digest and bytes. On failure the digest is TOO_LARGE or UNREADABLE."""
    try:
        data = read_limited(path, Limit("indexed source file", limit, f"{limit} bytes"))
    except TooLarge:
        return TOO_LARGE, b""
    except (OSError, AgentmemError):
        return UNREADABLE, b""
    return short_hash(data), data


def tokens_in(text: str) -> int:
    """Estimate the number of model tokens. It errs high for English and for most code."""
    return -(-len(text.encode("utf-8", "replace")) * 2 // 7)
