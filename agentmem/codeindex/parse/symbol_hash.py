"""The hash that ties a memory to one symbol. Cheap to import, and needs no index."""


def symbol_hash(path: str, source: bytes, symbol: str) -> str | None:
    """12 hex digits for `symbol` (`Session.refresh`, or `refresh`) in the file at `path`.

    Line ends, trailing spaces and edits elsewhere in the file do not change it. A name that fits
    several definitions, such as overloads, covers them all. None if there is no such symbol.
    """
    from agentmem.base.text import short_hash
    from agentmem.codeindex.parse.extract import extract
    from agentmem.codeindex.parse.languages import language_of
    from agentmem.codeindex.parse.outline import dotted, is_named
    from agentmem.codeindex.parse.source import normalised

    language = language_of(path)
    if language is None:
        return None
    text, name = normalised(source).encode("utf-8", "replace"), dotted(symbol)
    outline = extract(language, text)
    defined = list(zip(outline.symbols, outline.spans, strict=True))
    # A function called `refresh` is not changed by a method that has the same name.
    spans = [span for found, span in defined if found.qualified == name]
    spans = spans or [span for found, span in defined if is_named(found, name)]
    if not spans:
        return None
    # Memory files keep these hashes, so the recipe cannot change.
    bodies = sorted(text[start:end].strip() for start, end in spans)
    lines = (line.rstrip() for body in bodies for line in body.split(b"\n"))
    return short_hash(b"\n".join(lines))
