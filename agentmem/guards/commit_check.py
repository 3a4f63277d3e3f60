"""Check a commit against the guards of its base, so that it cannot remove a guard it violates."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentmem.base.errors import Invalid, NotFound
from agentmem.guards.active import active_guards, is_in_force, mentions_guard
from agentmem.guards.commit_text import added_text, read_blobs
from agentmem.guards.edits import GuardViolation, guarded_path
from agentmem.guards.renamed import with_new_names
from agentmem.project.git import GitError, git
from agentmem.store.folders import TEAM_FOLDER, is_memory_name
from agentmem.store.format.conflict_copies import is_certain_copy, original_of
from agentmem.store.format.reader import parse_memory
from agentmem.store.ids import choose_id
from agentmem.store.memory import Memory
from agentmem.store.store import Store
from agentmem.store.write.validation import weakening


class GuardCheckResult(NamedTuple):
    base: str
    changed: list[str]
    breaches: list[GuardViolation]
    allowed: list[GuardViolation]

    @property
    def ok(self) -> bool:
        return not any(violation.blocks for violation in self.breaches)


def check_changes(
    store: Store, base: str | None, *, staged: bool, allow: Sequence[str]
) -> GuardCheckResult:
    """Compare HEAD, or with `staged` the index, against `base`."""
    if store.project.checkout is None:
        raise Invalid("this is not a git repository", "Run guard-check inside one.")
    ref = base or ("HEAD" if staged else "HEAD^1")
    start = _commit(store, ref, may_be_unborn=staged and base is None)
    fork = _fork_point(store, start)
    compared = ("--cached", fork) if staged else (fork, "HEAD")
    # Without rename detection a moved file shows under both of its names.
    listing = _git(store, "diff", "--name-only", "--no-renames", "-z", *compared, "--")
    changed = [path for path in listing.split("\0") if path]

    team = _guards_in(store, start)
    others = [guard for guard in active_guards(store) if guard.scope != "team"]
    guards = with_new_names(store.host, store.project.checkout, [*team, *others])
    found = [
        GuardViolation(guard, path)
        for guard in guards
        for path in changed
        if guarded_path(guard, [path], fold_case=store.host.folds_case)
    ]
    if on_text := [guard for guard in guards if guard.text]:
        raw = _git(store, "diff", "--raw", "-z", "--no-abbrev", "--find-renames", *compared, "--")
        found += added_text(store, on_text, raw)
    found += _weakened(store, team, changed, "" if staged else "HEAD")
    allowed = {choose_id(each, {g.id for g in guards}, where=" among the guards") for each in allow}
    return GuardCheckResult(
        ref,
        changed,
        [violation for violation in found if violation.guard.id not in allowed],
        [violation for violation in found if violation.guard.id in allowed],
    )


def _git(store: Store, *args: str) -> str:
    # During `git commit -a`, what is being committed is in an index file of its own.
    index = {k: v for k, v in store.host.env.items() if k == "GIT_INDEX_FILE"}
    return git(store.host, store.project.root, *args, env=index)


def _commit(store: Store, ref: str, *, may_be_unborn: bool) -> str:
    try:
        return _git(store, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except GitError as error:
        if error.code == "no_git":
            raise
        if may_be_unborn:
            return _git(store, "hash-object", "-t", "tree", "--stdin")  # the empty tree
        raise NotFound(
            f"git knows no commit {ref!r}",
            "Name the base with --base. In CI, fetch its history first (fetch-depth: 0).",
        ) from None


def _fork_point(store: Store, start: str) -> str:
    """Return the merge base, so that later changes on the base branch are not counted."""
    try:
        return _git(store, "merge-base", start, "HEAD")
    except GitError:  # a shallow clone, or no commit yet
        return start


def _guards_in(store: Store, tree: str) -> list[Memory]:
    blobs = {}
    for line in _git(store, "ls-tree", "-z", tree, f"{TEAM_FOLDER}/").split("\0"):
        about, _, path = line.partition("\t")
        name = path.rpartition("/")[2]
        if about.startswith("100") and is_memory_name(name):
            blobs[path] = about.split()[2]
    contents = read_blobs(store, list(blobs.values()))
    guards = [
        parse_memory(contents[blob], path, "team").memory
        for path, blob in blobs.items()
        if mentions_guard(contents.get(blob, b""))
    ]
    return list(filter(is_in_force, guards))


def _weakened(
    store: Store, guards: list[Memory], changed: list[str], tree: str
) -> Iterator[GuardViolation]:
    """Yield a violation for each guard that the change removes or weakens."""
    for guard in guards:
        if guard.path in changed:
            places = [guard.path]
            # Settling a conflict can move a copy's guard into the memory's own file.
            if is_certain_copy(f"{guard.id}.md") and (original := original_of(guard.path)):
                places.append(original.replace("\\", "/"))
            if all(weakening(_memory_at(store, tree, path), guard) for path in places):
                yield GuardViolation(guard, guard.path, own_file=True)


def _memory_at(store: Store, tree: str, path: str) -> Memory | None:
    try:
        text = _git(store, "cat-file", "blob", f"{tree}:{path}")
    except GitError:
        return None
    return parse_memory(text.encode("utf-8", "surrogateescape"), path, "team").memory
