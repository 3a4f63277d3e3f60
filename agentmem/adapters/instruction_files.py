"""The instruction files of a project that an agent loads by itself."""

import os
import re
from contextlib import suppress
from pathlib import Path

from agentmem.adapters.spec import AgentSpec
from agentmem.base.errors import AgentmemError
from agentmem.base.files import is_inside, read_limited
from agentmem.base.limits import MEMORY_FILE
from agentmem.base.text import decode

_IMPORT = r"(?<!\S)@([\w./-]*\w)"
_CODE = r"(?s)```.*?```|`[^`\n]*`"
_MAX_FILES = 100


def loaded_by(spec: AgentSpec, root: Path) -> dict[Path, str]:
    """Return the text that an agent loads from each instruction file of the project at `root`."""
    first = [root / name for name in spec.reads_first_of if os.path.isfile(root / name)][:1]
    waiting = [*first, *(path for name in spec.reads_all_of for path in sorted(root.glob(name)))]
    loaded: dict[Path, str] = {}
    while waiting and len(loaded) < _MAX_FILES:
        path = Path(os.path.normpath(waiting.pop(0)))
        if path in loaded or not is_inside(path, root) or not os.path.isfile(path):
            continue
        with suppress(AgentmemError, OSError):
            loaded[path] = decode(read_limited(path, MEMORY_FILE)[: spec.rule_bytes or None])
            if spec.rule_imports and "@" in loaded[path]:
                waiting += [path.parent / name for name in imported_names(loaded[path])]
    return loaded


def imported_names(text: str) -> list[str]:
    """Return the paths that a rule file includes with `@PATH`, outside code."""
    return re.findall(_IMPORT, re.sub(_CODE, "", text))
