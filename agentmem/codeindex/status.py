"""`code status` and `code reindex`."""

from collections import Counter
from typing import Any

from agentmem.base.text import count
from agentmem.codeindex.index.reader import IndexReader
from agentmem.codeindex.parse.languages import language_of
from agentmem.codeindex.parse.source import TOO_LARGE
from agentmem.codeindex.service import NOT_TO_READ, CodeAnswer, CodeProject, progress_suffix

_NO_GRAMMAR = "other"


def status(project: CodeProject, *, rebuild: bool = False) -> CodeAnswer:
    """Bring the index up to date, as every query does, and describe it."""
    index, host = project.index, project.store.host
    if reading := index.reading:  # another thread of this server is indexing
        data = {"state": "indexing", "done": reading[0], "total": reading[1]}
        return CodeAnswer(f"The code index is being built{progress_suffix(index)}.", data)

    facts = project.ask(_statistics, rebuild=rebuild)
    cache_path = None if index.trouble else str(index.path)
    skipped = ", ".join(f"{number:,} {why}" for why, number in facts["skipped"].items())
    if TOO_LARGE in facts["skipped"]:
        skipped += " (see code.max_file_bytes)"
    rows = {
        "Project": host.display(index.root),
        "Indexed": f"{count(facts['files'], 'file')}, {count(facts['symbols'], 'symbol')}",
        "Languages": ", ".join(f"{name} {n:,}" for name, n in facts["languages"].items()),
        "Syntax errors": facts["syntax_errors"] and f"in {count(facts['syntax_errors'], 'file')}",
        "Skipped": skipped,
        "Withheld": facts["withheld"] and f"{count(facts['withheld'], 'file')} {NOT_TO_READ}",
        "History": count(facts["commits"], "commit") if facts["commits"] else "none from git",
        "Digest": facts["digest"],
        "Cache": host.display(cache_path) if cache_path else "in memory",
    }
    text = "\n".join(f"{label:<15}{value}" for label, value in rows.items() if value)
    return project.reply(
        text, {"state": "ready", "root": str(index.root), **facts, "cache": cache_path}
    )


def _statistics(view: IndexReader) -> dict[str, Any]:
    files = view.catalog.indexed.values()
    languages = (language_of(path) for path in sorted(file.path for file in files))
    names = Counter(language.name if language else _NO_GRAMMAR for language in languages)
    skipped = Counter(
        sorted(file.skipped for file in view.catalog.by_path.values() if file.skipped)
    )
    return {
        "files": len(files),
        "symbols": view.count_symbols(),
        "languages": dict(names.most_common()),
        "syntax_errors": sum(file.has_errors for file in files),
        "skipped": dict(skipped),
        "withheld": view.catalog.withheld,
        "commits": len(view.history.commits),
        "digest": view.catalog.digest,
    }
