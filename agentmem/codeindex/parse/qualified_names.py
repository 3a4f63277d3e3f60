"""Reduce each language's way of writing a qualified name to one dotted form."""

import re
from functools import lru_cache

from tree_sitter import Node

from agentmem.codeindex.parse.outline import EVERYTHING, SELF, SUPER, UNKNOWN, Import, dotted

# What can stand before the name that matters: `&mut Foo`, `Optional["Foo"]`, `Arc<dyn Foo>`.
_TYPE = re.compile(
    r"""(?:'\w+\s|[\s*&?"'(\\]|(?:mut|dyn|impl|const|struct)\s"""
    r"|(?:\w+\.|\w+::)?(?:Optional|Box|Arc|Rc|unique_ptr|shared_ptr)[\[<])*"
    r"(\w+(?:(?:\.|::|\\)\w+)*)?"  # optional, or the `mut` of `&mut [u8]` would become the name
)
_CONSTRUCTED = re.compile(r"\(?(?:new\s+)?([A-Z]\w*)\([^()]*\)\)?")
_PATH = re.compile(r"[\w#]+(?:\.[\w#]+)*")
_SELF_AND_SUPER = {
    **dict.fromkeys(("self", "Self", "this", "cls", "static"), SELF),
    **dict.fromkeys(("super", "super()"), SUPER),
}
_IMPORT_WORDS = re.compile(r"^(?:(?:use|import|static|function|const)\s+)+|//.*|/\*.*?\*/|;")


def text_of(source: bytes, node: Node, most: int = 200) -> str:
    """A node's text, cut to `most` bytes, since each node in a call chain contains the last."""
    start, end = node.byte_range
    return source[start : end if end < start + most else start + most].decode("utf-8", "ignore")


def without_generics(name: str) -> str:
    return re.sub(r"<[^:]*>", "", name)


@lru_cache(maxsize=16384)
def type_name(text: str) -> str:
    """The dotted name in a type expression, without references or wrappers like `Optional`."""
    found = _TYPE.match(text)
    return dotted(found[1]) if found and found[1] else ""


@lru_cache(maxsize=16384)
def value_name(text: str) -> str:
    """`$this->store`, `this.store` and `@store` as `self.store`; UNKNOWN if it is not a name."""
    if text in _SELF_AND_SUPER:
        return _SELF_AND_SUPER[text]
    if constructed := _CONSTRUCTED.fullmatch(text):
        return constructed[1]
    name = "" if text.endswith(")") else dotted(text.replace("@", "self.")).replace("$", "")
    first, dot, rest = name.lstrip(".").partition(".")
    name = (SELF if _SELF_AND_SUPER.get(first) == SELF else first) + dot + rest
    return name if _PATH.fullmatch(name) else UNKNOWN


@lru_cache(maxsize=16384)
def imports_in(path: str) -> tuple[Import, ...]:
    """Each name in a path such as `a.b.*`, `A\\B as C` or `a::{self, b::{c, d}}`."""
    prefixes, imports = [""], []
    for item, mark in re.findall(r"([^{},]*)([{},]|$)", _IMPORT_WORDS.sub("", path)):
        full = prefixes[-1] + item.strip()
        if mark == "{":
            prefixes.append(full[:200])
        elif item.strip():
            target, _, alias = full.partition(" as ")
            module, _, name = dotted(target).removesuffix(".self").strip(".").rpartition(".")
            local = "" if name == EVERYTHING else alias.strip() or name
            imports.append(Import(module, name, local) if module else Import(name, "", local))
        if mark == "}" and len(prefixes) > 1:
            prefixes.pop()
    return tuple(imports)
