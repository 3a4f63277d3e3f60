"""`code context`: the symbols that matter for a task, then what is remembered about them."""

from collections.abc import Callable, Sequence

from agentmem.base.errors import Invalid, explain
from agentmem.base.settings import CODE_BUDGET, CODE_FILE_BUDGET, CODE_NARROW
from agentmem.base.text import one_line, short_hash
from agentmem.codeindex import feedback
from agentmem.codeindex.index.reader import Catalog, IndexReader
from agentmem.codeindex.parse.source import tokens_in
from agentmem.codeindex.search.query import read_task
from agentmem.codeindex.search.rank_symbols import Candidate, rank
from agentmem.codeindex.search.snippets import Snippet, line_reader, pack
from agentmem.codeindex.service import CodeAnswer, CodeProject
from agentmem.store.context import markup
from agentmem.store.memory import Memory
from agentmem.store.store import Store

LEAST_BUDGET = 100
_NOTHING = "No code matches. Try the words that the code would use, or give a file as a hint."
_NO_ROOM = "Code matches, but none fits. Raise the budget, or the setting code.file_budget."
_REMARK_SHARE = 0.25
_MEMORY_SHARE = 0.25
_MOST_MEMORIES = 50
_MEMORY_CHARACTERS = 800


def code_context(
    project: CodeProject, task: str, budget: int | None = None, hints: Sequence[str] = ()
) -> CodeAnswer:
    """The text stays within `budget`, and ends with the parts that are likeliest to change."""
    store, settings = project.store, project.store.settings
    budget = settings.get(CODE_BUDGET) if budget is None else budget
    if budget < LEAST_BUDGET:
        raise Invalid(f"{budget} tokens can hold no code", f"Allow {LEAST_BUDGET} or more.")
    if not task.strip():
        raise Invalid("the task is empty", "Say in a few words what you are about to do.")

    hints = [project.from_root(hint) for hint in hints]

    def search(view: IndexReader) -> tuple[list[Candidate], list[str], Catalog]:
        read = read_task(view, task, hints)
        return rank(view, read), read.unknown_hints, view.catalog

    candidates, unknown_hints, catalog = project.ask(search)
    candidates, warnings = _narrowed(project, task, candidates)
    lines_of, file_budget = line_reader(store), settings.get(CODE_FILE_BUDGET)
    remark = _about_hints(unknown_hints, budget)
    room = budget - tokens_in(_footer(remark, _id_of("")))
    snippets = pack(candidates, lines_of, room, file_budget)
    for_memories = int(room * _MEMORY_SHARE)
    memories, remembered = _linked(store, snippets, for_memories)
    if remembered:
        for_memories = tokens_in(f"{remembered}\n\n")
        snippets = pack(candidates, lines_of, room - for_memories, file_budget)
        memories, remembered = _linked(store, snippets, for_memories)

    code = "\n\n".join(snippet.text for snippet in snippets)
    code = code or (_NO_ROOM if _has_text(candidates, lines_of) else _NOTHING)
    answer_id = _id_of(f"{task}\0{code}")
    text = "\n\n".join(filter(None, [code, remembered, _footer(remark, answer_id)]))
    whole = sum(catalog.by_path[path].tokens for path in _paths(snippets))
    sizes = {"tokens": tokens_in(text), "whole_file_tokens": whole}
    feedback.record_answer(store, answer_id, sizes)
    data = {
        "results": [snippet.to_json() for snippet in snippets],
        "memories": [memory.to_json() for memory in memories],
        "budget": budget,
        **sizes,
        "id": answer_id,
    }
    return project.reply(text, data, *warnings)


def _narrowed(
    project: CodeProject, task: str, candidates: list[Candidate]
) -> tuple[list[Candidate], list[str]]:
    store = project.store
    if len(candidates) < 2 or not store.settings.get(CODE_NARROW):
        return candidates, []
    from agentmem.codeindex.search.llm_filter import narrow

    try:
        return narrow(store.host, store.settings, project.agent, task, candidates), []
    except Exception as error:  # whatever went wrong, the plain ranking is a right answer
        return candidates, [f"{explain(error).cause}. This is the ranking without the model."]


def _linked(store: Store, snippets: list[Snippet], room: int) -> tuple[list[Memory], str]:
    """The memories of these files that fit in `room`: in full, or else as one line each."""
    linked = store.linked_to(_paths(snippets), limit=_MOST_MEMORIES + 1)
    anchors = {snippet.located.anchor for snippet in snippets}
    linked.sort(key=lambda m: (not m.guard, anchors.isdisjoint(m.files), not m.pinned))

    def spelled(parts: list[str]) -> str:
        more = ["More are linked: memory_search takes `files`."] * (len(parts) < len(linked))
        return markup.wrap([markup.CAUTION, *parts, *more])

    parts: list[str] = []
    for memory in linked[:_MOST_MEMORIES]:
        forms = (markup.full(memory, most=_MEMORY_CHARACTERS), markup.line(memory))
        fitting = [form for form in forms if tokens_in(f"{spelled([*parts, form])}\n\n") <= room]
        if not fitting:
            break
        parts.append(fitting[0])
    return linked[: len(parts)], spelled(parts) if parts else ""


def _paths(snippets: list[Snippet]) -> list[str]:
    return list(dict.fromkeys(snippet.located.path for snippet in snippets))


def _id_of(text: str) -> str:
    return short_hash(text)[:8]


def _has_text(candidates: list[Candidate], lines_of: Callable[[str], list[str]]) -> bool:
    return any(line.strip() for each in candidates for line in lines_of(each.located.path))


def _about_hints(unknown: list[str], budget: int) -> str:
    """In the text, because that is all that a model sees. It must not crowd out the code."""
    remark = markup.escape_tags(f"Hints not in the index: {one_line(', '.join(unknown), 200)}\n")
    return remark if unknown and tokens_in(remark) <= budget * _REMARK_SHARE else ""


def _footer(remark: str, answer_id: str) -> str:
    return f"{remark}context id: {answer_id}"
