"""Follow a rename that changes only a name's case or its Unicode form.

On macOS and Windows both spellings are one file, so writing the new and deleting the old loses it.
"""

from collections.abc import Collection, Iterable, Mapping

from agentmem.transfer.sync import files
from agentmem.transfer.sync.repository import RemoteFile, Tree
from agentmem.transfer.sync.screen import entry_problem


def renames_to_follow(
    base: Tree, local: Collection[str], remote: Mapping[str, RemoteFile]
) -> dict[str, str]:
    """Return the remote's spelling of each file here, unless it was renamed here."""
    return {
        path: theirs
        for theirs, path in _other_forms(remote, local).items()
        if theirs not in base and not entry_problem(theirs, remote[theirs])
    }


def with_names_of(tree: Tree, like: Tree) -> Tree:
    """Return `tree` with each path spelled as it is in `like`."""
    forms = _other_forms(tree, like)
    return {forms.get(path, path): blob for path, blob in tree.items()}


def _other_forms(paths: Collection[str], others: Collection[str]) -> dict[str, str]:
    """Pair the paths that only one side has, and that the other spells differently."""
    ones = _by_folded_name(path for path in paths if path not in others)
    twos = _by_folded_name(path for path in others if path not in paths)
    return {ones[name]: twos[name] for name in ones.keys() & twos.keys()}


def _by_folded_name(paths: Iterable[str]) -> dict[str, str]:
    return {files.folded(path): path for path in sorted(paths, reverse=True)}
