"""Apply the guards on text to what a commit adds."""

from collections.abc import Iterator, Sequence

from agentmem.base.limits import HOOK_PAYLOAD
from agentmem.base.text import decode
from agentmem.guards.edits import GuardViolation
from agentmem.guards.text import is_within, occurrences, text_violations
from agentmem.project.git import git_bytes
from agentmem.store.memory import Memory
from agentmem.store.store import Store

# How many files are held in memory at once.
_BATCH = 50


def added_text(store: Store, guards: Sequence[Memory], raw_diff: str) -> Iterator[GuardViolation]:
    """Yield the violations in the files of `git diff --raw -z --no-abbrev --find-renames`."""
    fold_case = store.host.folds_case
    changes = [
        (name, old, new, applicable)
        for name, old, new in _changed_blobs(raw_diff)
        if (applicable := [g for g in guards if is_within(g, name, fold_case=fold_case)])
    ]
    for start in range(0, len(changes), _BATCH):
        batch = changes[start : start + _BATCH]
        blobs = read_blobs(store, [blob for _, old, new, _ in batch for blob in (old, new)])
        for name, old, new, applicable in batch:
            before, after = decode(blobs.get(old, b"")), decode(blobs.get(new, b""))
            if "\0" not in after:  # else it is a binary file
                for violation in text_violations(applicable, name, before, after):
                    yield violation._replace(line=_first_new_line(violation.pattern, before, after))


def read_blobs(store: Store, ids: Sequence[str]) -> dict[str, bytes]:
    """Read git's objects by id. Those that are missing or over the size limit are left out."""

    def cat_file(mode: str, wanted: Sequence[str]) -> bytes:
        stdin = "".join(f"{each}\n" for each in wanted).encode()
        return git_bytes(store.host, store.project.root, "cat-file", mode, stdin=stdin)

    described = (line.split() for line in cat_file("--batch-check", ids).decode().splitlines())
    sizes = {
        words[0]: int(words[2])
        for words in described
        if words[1] == "blob" and int(words[2]) <= HOOK_PAYLOAD.most
    }
    output, blobs, at = cat_file("--batch", list(sizes)), {}, 0
    for blob, size in sizes.items():
        start = output.index(b"\n", at) + 1
        blobs[blob], at = output[start : start + size], start + size + 1
    return blobs


def _changed_blobs(raw_diff: str) -> Iterator[tuple[str, str, str]]:
    """Yield each changed file's new name, with the ids of its old and new contents."""
    fields = iter(raw_diff.split("\0"))
    for header in filter(None, fields):
        _, mode, old, new, status = header.split()
        name = next(fields)
        name = next(fields) if status[0] in "RC" else name
        if mode.startswith("100") and old != new:
            yield name, old, new


def _first_new_line(pattern: str, before: str, after: str) -> int:
    old = set(before.split("\n"))
    matching = [(n, x) for n, x in enumerate(after.split("\n"), 1) if occurrences(pattern, x)]
    return next((number for number, line in matching if line not in old), matching[-1][0])
