"""Read the commands that one of Codex's `.rules` files forbids. Its Starlark is never run."""

import ast
import shlex
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path

from agentmem.adapters.denials import Denial
from agentmem.base.errors import AgentmemError
from agentmem.base.files import read_limited
from agentmem.base.limits import MEMORY_FILE
from agentmem.base.text import decode

_MAX_COMMANDS = 100


def forbidden(path: Path) -> Iterator[Denial]:
    """Yield a denial for each command of each `prefix_rule(decision="forbidden")`."""
    try:
        tree = ast.parse(decode(read_limited(path, MEMORY_FILE)))
    except (OSError, AgentmemError, SyntaxError, ValueError, RecursionError):
        yield Denial("", "", path.name, path, exception="the file cannot be read")
        return
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        values = {keyword.arg: keyword.value for keyword in call.keywords}
        decision = values.get("decision")
        if isinstance(decision, ast.Constant) and decision.value == "forbidden":
            commands = _commands(values.get("pattern"))
            yield from (Denial("run", f"{command} *", command, path) for command in commands)
            if not commands:
                rule = f"{path.name}, line {call.lineno}"
                yield Denial("", "", rule, path, exception="its pattern is not a list of words")


def _commands(pattern: ast.expr | None) -> list[str]:
    """Expand a pattern, in which a list stands for any one of its words."""
    try:
        words = ast.literal_eval(pattern or "None")
        choices = product(*(word if isinstance(word, list) else [word] for word in words))
        commands = list(map(shlex.join, islice(choices, _MAX_COMMANDS + 1)))
    except (ValueError, TypeError):
        return []
    return commands if len(commands) <= _MAX_COMMANDS else []
