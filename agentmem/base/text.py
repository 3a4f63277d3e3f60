"""Decode files, make text safe to print, and other small text helpers."""

import codecs
import re
from contextlib import suppress

_WITHOUT_BOM = ("utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be")
# C0 and C1 controls apart from tab and newline, direction overrides, and lone surrogates.
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def detect_encoding(data: bytes) -> str:
    """Name the encoding of `data`: "utf-8", "utf-16-le" and the like, or "cp1252".

    "cp1252" means that it is not Unicode, and that Windows-1252 is only assumed.
    """
    # The library alone takes short texts for UTF-16, even valid UTF-8 such as "«»", so it is
    # offered UTF-16 without a BOM only where NULs suggest it. Returning early for UTF-8 also
    # saves hooks its import, which takes longer than starting Python.
    head = data[:64]
    may_be_wide = head.count(0) * 4 > len(head) and bytes(4) not in head  # a run means binary
    with suppress(UnicodeDecodeError):
        if not may_be_wide:
            data.decode("utf-8")
            return "utf-8"
    from charset_normalizer import from_bytes

    candidates = ["utf_16", "utf_32", *(_WITHOUT_BOM if may_be_wide else ["cp1252"])]
    # No threshold: text that looks odd to the library is still the user's text.
    match = from_bytes(data, cp_isolation=candidates, threshold=float("inf")).best()
    # It matches nothing in damaged UTF-16, such as a file that a shell appended a newline to.
    default = "utf-16" if data.startswith((codecs.BOM_LE, codecs.BOM_BE)) else "cp1252"
    name = match.encoding.replace("_", "-") if match else default
    if name in ("utf-16", "utf-32"):
        return name + ("-le" if data.startswith(codecs.BOM_LE) else "-be")
    return name


def decode(data: bytes) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252, and drop the BOM. Line ends stay."""
    encoding = detect_encoding(data)
    if encoding == "cp1252":
        # Only the bytes that are not UTF-8, so that one pasted quote does not garble the rest.
        return data.decode("utf-8", "agentmem.windows-1252").lstrip("\ufeff")
    return data.decode(encoding, "replace").lstrip("\ufeff")


def printable(text: str) -> str:
    """Remove the characters that could control a terminal or disguise what is shown."""
    if text.replace("\n", "").isprintable():  # the usual case, with no pattern to compile
        return text
    return re.sub(_CONTROLS, "", text)


def one_line(text: str, most: int | None = None) -> str:
    """Put `text` on one printable line, cut with an ellipsis past `most` characters."""
    line = printable(" ".join(text.split()))
    if most is not None and len(line) > most:
        return line[: most - 1].rstrip() + "…"
    return line


def switch(text: str) -> bool | None:
    """Parse a boolean such as `yes`, `off` or `1`. Return None for anything else."""
    word = text.strip().lower()
    if word in ("true", "yes", "y", "on", "1"):
        return True
    return False if word in ("false", "no", "n", "off", "0") else None


def count(number: int, noun: str, plural: str = "") -> str:
    """Write a number with its noun: `1 memory`, `2 memories`, `3 files`."""
    plural = plural or (noun[:-1] + "ies" if noun.endswith("y") else noun + "s")
    return f"{number:,} {noun if number == 1 else plural}"


def short_hash(data: str | bytes) -> str:
    """Return 12 hex digits of SHA-256. Stored ids depend on it, so it must not change."""
    from hashlib import sha256  # it loads OpenSSL, which many importers never need

    raw = data.encode("utf-8", "surrogatepass") if isinstance(data, str) else data
    return sha256(raw).hexdigest()[:12]


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """A codec error handler that reads the offending bytes as Windows-1252."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("agentmem.windows-1252", _as_windows_1252)
