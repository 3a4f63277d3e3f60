"""The names that Python code can import from agentmem, and how it can call them."""

import ast
import importlib
import inspect
from pathlib import Path

import agentmem

PACKAGE = Path(agentmem.__file__).parent
# The classes whose members are promised, with what the installer and the doctor return.
CLASSES = {
    *("Store", "Host", "Memory", "Filter", "Hit", "Adapter", "Event", "Reply"),
    *("InstallJob", "JobResult", "Change", "Hunk", "Wired", "Target", "Receipt"),
    *("InstallOptions", "InstalledFile", "Finding", "DoctorReport"),
    *("Memories", "InstallResult", "CleanResult", "AgentStatus"),
}


def python_interface():
    found = {"modules": {}, "functions": {}, "classes": {}}
    for module, tree in _modules():
        nodes = dict(_defined(tree.body))
        found["modules"][module] = sorted(nodes)
        for name, node in sorted(nodes.items()):
            place = f"{module}:{name}"
            if isinstance(node, ast.ClassDef):
                if name in CLASSES:
                    found["classes"][place] = members(load(place))
            # A decorator can turn a function into a command or a tool.
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and callable(load(place)):
                found["functions"][place] = parameters(load(place))
    return found


def load(place):
    module, name = place.split(":")
    return getattr(importlib.import_module(module), name)


def parameters(function):
    """In order: `name` is required, `name=` is optional, and `*` starts the keyword-only ones."""
    found = inspect.signature(function).parameters.values()
    names = []
    for each in found:
        if each.kind is each.KEYWORD_ONLY and not any(name[0] == "*" for name in names):
            names.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        names.append(stars + each.name + ("" if each.default is each.empty else "="))
    return [name for name in names if name != "self"]


def members(cls):
    """Each public member with its parameters, or None for a field. `()` is the constructor."""
    own = [base for base in cls.__mro__ if base.__module__.startswith("agentmem")]
    names = {name for base in own for name in (*vars(base), *_fields(base)) if name[0] != "_"}
    found = {"()": parameters(cls)}
    for name in sorted(names):
        member = getattr(cls, name, None)
        is_method = inspect.isfunction(member) or inspect.ismethod(member)
        found[name] = parameters(member) if is_method else None
    return found


def _fields(cls):
    assigned = [
        node.attr
        for node in ast.walk(ast.parse(inspect.getsource(cls)))
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and ast.unparse(node.value) == "self"
    ]
    return [*inspect.get_annotations(cls), *assigned]


def _modules():
    for path in sorted(PACKAGE.rglob("*.py")):
        if path == PACKAGE / "base" / "windows.py":  # it can be imported only there
            continue
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        yield ".".join(parts).removesuffix(".__init__"), ast.parse(path.read_bytes())


def _defined(body):
    for node in body:
        yield from ((name, node) for name in _names(node) if not name.startswith("_"))
        if isinstance(node, ast.Try):
            yield from _defined(node.body)
        elif isinstance(node, ast.If) and not _never_runs(node):
            yield from _defined([*node.body, *node.orelse])


def _never_runs(branch):
    return any(word in ast.unparse(branch.test) for word in ("TYPE_CHECKING", "__main__"))


def _names(node):
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Assign) or (isinstance(node, ast.AnnAssign) and node.value):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        names = [each for target in targets for each in ast.walk(target)]
        return [n.id for n in names if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    return []
