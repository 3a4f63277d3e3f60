"""Resolve old module paths and names through the table in `moved.toml`."""

import tomllib
import warnings
from importlib import import_module
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from importlib.resources import files
from pkgutil import resolve_name
from types import ModuleType

_TABLE = tomllib.loads(files("agentmem.compat").joinpath("moved.toml").read_text("utf-8"))
MODULES = {f"agentmem.{old}": f"agentmem.{new}" for old, new in _TABLE["modules"].items()}
NAMES = {f"agentmem.{old}": f"agentmem.{new}" for old, new in _TABLE["names"].items()}


def new_place(module: str, name: str) -> str | None:
    """Return `module:name` for a name that has left `module`, or None if it never was there."""
    if place := NAMES.get(f"{module}:{name}"):
        return place
    if module in MODULES and name in vars(import_module(MODULES[module])):
        return f"{MODULES[module]}:{name}"
    return None


def forward(old: str, place: str, *, stacklevel: int) -> object:
    """Warn that `old` is deprecated, and return the object at `place`."""
    _warn(old, place.replace(":", "."), stacklevel)
    return resolve_name(place)


def old_module_spec(name: str) -> ModuleSpec | None:
    """Return a spec that imports a moved module under its old path."""
    if name not in MODULES:
        return None
    is_package = any(old.startswith(f"{name}.") for old in MODULES)
    return ModuleSpec(name, _AliasLoader(), is_package=is_package)


class _AliasLoader(Loader):
    """Fill a module of the old path with the objects that it used to have."""

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__
        _warn(old, MODULES[old], stacklevel=2)
        new = import_module(MODULES[old])
        module.__doc__ = new.__doc__
        for name, value in vars(new).items():
            if not name.startswith("_") and not isinstance(value, ModuleType):
                setattr(module, name, value)
        for was, place in NAMES.items():
            if was.startswith(f"{old}:"):
                setattr(module, was.partition(":")[2], resolve_name(place))


def _warn(old: str, new: str, stacklevel: int) -> None:
    warnings.warn(f"{old} is deprecated; use {new}", DeprecationWarning, stacklevel=stacklevel + 1)
