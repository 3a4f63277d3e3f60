"""Keep a project's modules from replacing ours or the standard library's.

Hooks and servers inherit the agent's environment, in which `PYTHONPATH=src` is common. This runs
before anything else is imported, so it uses only modules that Python has already loaded.
"""

import os
import sys

# Where the agents that start us outside the project say that it is.
_PROJECT_VARIABLES = ("_PROJECT_DIR", "AGENTMEM_PROJECT_ROOT")


def drop_project_entries() -> None:
    """Remove the entries of PYTHONPATH that are relative or in the project, for children too."""
    own = os.path.realpath(os.path.join(__file__, os.pardir, os.pardir, os.pardir))
    named = [value for name, value in os.environ.items() if name.endswith(_PROJECT_VARIABLES)]
    roots = tuple(filter(None, map(_project_root, [os.curdir, *filter(None, named)])))
    kept = []
    for entry in os.environ["PYTHONPATH"].split(os.pathsep):
        real = _real(entry)
        if real == own or (os.path.isabs(entry) and not (real + os.sep).startswith(roots)):
            kept.append(entry)
        else:
            sys.path[:] = [path for path in sys.path if _real(path) != real]
    os.environ["PYTHONPATH"] = os.pathsep.join(kept)


def _project_root(start: str) -> str:
    """Return the checkout that holds `start`, or else `start`, with a final separator.

    The home folder and those above it are no project.
    """
    home = os.path.join(_real(os.path.expanduser("~")), "")
    folder = first = os.path.join(_real(start), "")
    while not home.startswith(folder) and os.path.dirname(folder[:-1]) not in ("", folder[:-1]):
        if os.path.exists(folder + ".git"):
            return folder
        folder = os.path.join(os.path.dirname(folder[:-1]), "")
    return "" if home.startswith(first) else first


def _real(path: str) -> str:
    try:
        return os.path.realpath(path)
    except OSError:  # the current folder was deleted
        return path
