"""An import hook that forwards old module paths and names to their present places.

The table of moves is loaded only when an import misses, so hooks do not pay for it.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


class ForwardingFinder:
    """Find agentmem's modules as usual, and fall back to the table of moves."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith("agentmem."):
            return None
        spec = PathFinder.find_spec(name, path, target)
        # A folder of stale bytecode, left by a checkout, looks like a namespace package.
        if spec is None or spec.origin is None:
            from agentmem.compat.moved import old_module_spec

            return old_module_spec(name) or spec
        if type(spec.loader) is SourceFileLoader:
            spec.loader = _ForwardingLoader(name, spec.origin)
        return spec


class _ForwardingLoader(SourceFileLoader):
    """Give each module a `__getattr__` that looks up the names it used to have."""

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        module = ModuleType(spec.name)
        vars(module)["__getattr__"] = lambda name: _missing_name(spec, name)
        return module


def _missing_name(spec: ModuleSpec, name: str) -> object:
    # `from package import module` asks for the attribute before it imports the module.
    folders = spec.submodule_search_locations
    if not name.startswith("_") and not (folders and PathFinder.find_spec(name, folders)):
        from agentmem.compat.moved import forward, new_place

        if place := new_place(spec.name, name):
            return forward(f"{spec.name}.{name}", place, stacklevel=4)
    raise AttributeError(f"module {spec.name!r} has no attribute {name!r}")


def install() -> None:
    """Put the finder in front of the standard one, which would otherwise answer first."""
    sys.meta_path.insert(0, ForwardingFinder())
