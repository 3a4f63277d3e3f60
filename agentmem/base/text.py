"""Decoding what people saved, and keeping their text harmless when it is shown."""

import codecs
import re
from hashlib import sha256

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# C0 and C1 controls apart from tab and newline, direction overrides, and lone surrogates.
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def decode(data: bytes) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or Windows-1252, without its BOM. Line ends stay."""
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return data.decode(encoding, "replace").lstrip("\ufeff")
    if unmarked := unmarked_utf16(data[:64]):
        return data.decode(unmarked, "replace")
    return data.decode("utf-8", "agentmem.windows-1252").lstrip("\ufeff")


def printable(text: str) -> str:
    """`text` without the characters that could drive a terminal or disguise what is shown."""
    if text.replace("\n", "").isprintable():  # the usual case, with no pattern to compile
        return text
    return re.sub(_CONTROLS, "", text)


def one_line(text: str, most: int | None = None) -> str:
    """`text` on a single printable line, cut with an ellipsis past `most` characters."""
    line = printable(" ".join(text.split()))
    if most is not None and len(line) > most:
        return line[: most - 1].rstrip() + "…"
    return line


def switch(text: str) -> bool | None:
    """True or False as people spell them; None for anything else."""
    word = text.strip().lower()
    if word in ("true", "yes", "y", "on", "1"):
        return True
    return False if word in ("false", "no", "n", "off", "0") else None


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 memory`, `2 memories`, `3 files`."""
    plural = plural or (noun[:-1] + "ies" if noun.endswith("y") else noun + "s")
    return f"{number:,} {noun if number == 1 else plural}"


def short_hash(data: str | bytes) -> str:
    """12 hex digits of SHA-256: how files, projects and texts are fingerprinted."""
    raw = data.encode("utf-8", "surrogatepass") if isinstance(data, str) else data
    return sha256(raw).hexdigest()[:12]


def unmarked_utf16(start: bytes) -> str | None:
    """Mostly-ASCII UTF-16 shows as a NUL in every other byte."""
    if start[1::2].count(0) * 4 > len(start) and 0 not in start[::2]:
        return "utf-16-le"
    if start[::2].count(0) * 4 > len(start) and 0 not in start[1::2]:
        return "utf-16-be"
    return None


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Byte by byte, so that one pasted quote mark does not garble a whole UTF-8 file."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("agentmem.windows-1252", _as_windows_1252)
