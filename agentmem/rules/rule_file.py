"""Read from a rule file's front matter when its own agent loads it."""

import posixpath
from collections.abc import Mapping

from agentmem.rules.kinds import SourceFile
from agentmem.store.format.frontmatter import HeaderField
from agentmem.store.values import clean_entry, split_list

ONLY_ON_REQUEST = "Cursor loads it only when it is asked for by name"

_MAX_GLOBS = 50
_EVERY_FILE = ("*", "**", "**/*")
_GLOB_KEYS = ("paths", "globs", "applyto")
# Cursor loads a rule only if its front matter says when. The other agents then load it always.
_OPT_IN_FOLDER = ".cursor/rules/"

Header = Mapping[str, HeaderField]


def is_manual(file: SourceFile, header: Header) -> bool:
    """Whether this is a Cursor rule that is loaded only when it is asked for by name."""
    if not file.name.startswith(_OPT_IN_FOLDER) or always_applies(header):
        return False
    has_description = "description" in header and header["description"].text()
    return not (has_description or _written_globs(header))


def always_applies(header: Header) -> bool:
    return "alwaysapply" in header and header["alwaysapply"].text().lower() == "true"


def globs_of(folder: str, header: Header) -> list[str]:
    """Return the paths to which a rule applies: its folder, narrowed by its front matter.

    Empty means the whole project. An entry that starts with `!` takes paths out again.
    """
    written = [] if always_applies(header) else _written_globs(header)
    wanted = [glob for glob in written if not glob.startswith("!")]
    whole_folder = f"{folder}/**" if folder else "**"
    if wanted == written and (not wanted or set(wanted).intersection(_EVERY_FILE)):
        return [whole_folder] if folder else []
    globs = [_from_root(folder, glob) for glob in (written if wanted else ["**", *written])]
    # A glob outside the project matches nothing here. A file with only such globs is refused.
    inside = [glob for glob in globs if not posixpath.normpath(glob.lstrip("!")).startswith("../")]
    kept = inside if any(not glob.startswith("!") for glob in inside) else globs
    return list(dict.fromkeys(map(clean_entry, kept[:_MAX_GLOBS])))


def _written_globs(header: Header) -> list[str]:
    items = (item for key in _GLOB_KEYS if key in header for item in header[key].items())
    return [glob for item in items for glob in split_list(item) if glob.strip("!/")]


def _from_root(folder: str, written: str) -> str:
    sign, glob = ("!", written[1:]) if written.startswith("!") else ("", written)
    if glob in _EVERY_FILE:
        glob = "**"
    elif folder and "/" not in glob:
        glob = f"**/{glob}"
    return sign + posixpath.normpath(posixpath.join(folder, glob.lstrip("/")))
