"""Judge which of the memories about a folder or glob fit the task, once a file there is touched."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from sqlite3 import Connection

from agentmem.store.globs import covers, fixed_part
from agentmem.store.index import fts
from agentmem.store.memory import Memory
from agentmem.store.search import bm25, fitted
from agentmem.store.search.phrases import PhraseMatch, Phrases
from agentmem.store.search.query import prepare
from agentmem.store.search.split_prompt import Part
from agentmem.store.values import split_anchor

# The log odds of a memory that had little or nothing in common with the prompts.
_UNMATCHED = -4.5
_MAX_WORD_WEIGHT, _MAX_DEPTH = 2, 3


def features(
    db: Connection, path: str, memories: Mapping[int, Memory], task: Mapping[int, float]
) -> dict[int, dict[str, float]]:
    """Return the named features of each memory, by row, whose files cover `path`.

    `task` has the log odds, by row, that the session's prompts gave to memories.
    """
    entries = {row: _closest_entry(memory.files, path) for row, memory in memories.items()}
    sharing = Counter(entries.values())
    # Every memory about a folder has its name, so only the rest of the path tells them apart.
    rests = [path.removeprefix(fixed_part(entry)).replace("/", " ") for entry in sharing]
    queries = dict(zip(sharing, prepare(db, [Part(rest) for rest in rests]), strict=True))
    counted = bm25.count(fts.entries(db, memories), list(queries.values()))
    phrases = Phrases(db, list(queries.values()))
    phrases.load(memories)
    found = {}
    for row, entry in entries.items():
        query, memory = queries[entry], memories[row]
        shared = (term for term in query.terms if term.stem in counted[row].counts)
        in_phrases = phrases.match(query, row) or PhraseMatch()
        found[row] = {
            "prompt_log_odds": max(task.get(row, _UNMATCHED), _UNMATCHED),
            "few_on_folder": 1 / math.sqrt(sharing[entry]),
            "folder_depth": min(_depth(entry), _MAX_DEPTH),
            "path_in_text": min(
                sum((t.rarity / query.scale) ** 2 for t in shared), _MAX_WORD_WEIGHT
            ),
            "path_in_phrases": min(in_phrases.total, _MAX_WORD_WEIGHT),
            "phrase_in_path": in_phrases.coverage,
            "names_file": float(path.rpartition("/")[2] in f"{memory.title} {memory.content}"),
        }
    return found


def fitting(found: Mapping[int, Mapping[str, float]]) -> list[int]:
    """Return the rows whose features say that they fit the task, best first."""
    model = fitted.models()["file"]
    odds = {row: model.log_odds(each) for row, each in found.items()}
    return sorted((row for row in odds if odds[row] >= model.threshold), key=lambda r: -odds[r])


def _closest_entry(entries: Sequence[str], path: str) -> str:
    covering = (split_anchor(entry)[0] for entry in entries if covers(entry, path))
    return max(covering, key=_depth, default="")


def _depth(entry: str) -> int:
    folder = fixed_part(entry)
    return folder.count("/") + bool(folder)
