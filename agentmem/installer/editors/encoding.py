"""Decode a person's file so that encoding it again gives the same bytes."""

from codecs import BOM_LE
from json import detect_encoding
from typing import NamedTuple


class Encoding(NamedTuple):
    name: str = "utf-8"
    bom: str = ""

    @property
    def errors(self) -> str:
        """Bytes of a legacy code page pass through as they are."""
        return "surrogateescape" if self.name == "utf-8" else "surrogatepass"

    def encode(self, text: str) -> bytes:
        return (self.bom + text).encode(self.name, self.errors)


def decode(data: bytes) -> tuple[str, Encoding]:
    name = detect_encoding(data).removesuffix("-sig")
    if name in ("utf-16", "utf-32"):  # these codecs would write this machine's byte order back
        name += "-le" if data.startswith(BOM_LE) else "-be"
    encoding = Encoding(name)
    try:
        whole = data.decode(encoding.name, encoding.errors)
    except UnicodeDecodeError:  # damaged UTF-16
        encoding = Encoding()
        whole = data.decode(encoding.name, encoding.errors)
    text = whole.lstrip("\ufeff")
    return text, encoding._replace(bom=whole[: len(whole) - len(text)])
