"""Functions of earlier releases whose successors take or return something else."""

from json import detect_encoding


def unmarked_utf16(start: bytes) -> str | None:
    """Return "utf-16-le" or "utf-16-be" for UTF-16 without a BOM, and otherwise None."""
    encoding = detect_encoding(start)
    return encoding if encoding.startswith("utf-16-") else None
