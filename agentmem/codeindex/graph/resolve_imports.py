"""Match imports to files, by their paths alone. No build file is read."""

import posixpath
import re
from functools import lru_cache

from agentmem.codeindex.index.reader import Catalog, File
from agentmem.codeindex.parse.languages import language_of

# A file with one of these names is imported by its folder's name.
_PACKAGE_FILES = ("__init__", "index", "mod", "lib")
# Where a path starts, in Rust and in the usual bundler aliases.
_ROOTS = ("crate", "self", "super", "@", "~", "#")


def refers_to(module: str, importer: File, file: File) -> bool:
    """Whether `module`, as imported in `importer`, names `file`."""
    language = language_of(file.path)
    sees = language.sees if language else "file"
    if sees == "package":
        return module == file.package
    if sees == "folder":
        return _is_go_package_of(module, file)
    own = _module_of(file.path)
    if module.startswith("."):
        return own == _resolve_relative(module, importer.path)
    parts = _parts(module)
    wanted = tuple(part for part in parts if part not in _ROOTS)
    if parts[:1] in (("self",), ("super",)):
        start = _module_of(importer.path)
        # `super` in an inline `mod tests` is the file itself.
        return own in (start[: len(start) - parts.count("super")] + wanted, start + wanted)
    if not wanted:
        return own[-1:] == ("src",) and _crate_root(importer.path) == _crate_root(file.path)
    if parts[0] == "crate" and _crate_root(importer.path) != _crate_root(file.path):
        return False
    # A package is often named after the folder that holds its `src`.
    return own[-len(wanted) :] == wanted or _without_src(own)[-len(wanted) :] == wanted


def files_of(module: str, importer: File, catalog: Catalog) -> list[File]:
    """The files that `module` names, in a language where a module is a file."""
    by_name = _files_by_module_name(catalog)
    parts = _resolve_relative(module, importer.path) if module.startswith(".") else _parts(module)
    if parts and parts[-1] in _ROOTS:
        names = {"src", *_module_of(importer.path)}
    else:
        names = set(parts[-1:]) or {""}
    files = sorted((file for name in names for file in by_name.get(name, ())), key=lambda f: f.path)
    return [file for file in files if refers_to(module, importer, file)]


@lru_cache(maxsize=2)
def _files_by_module_name(catalog: Catalog) -> dict[str, list[File]]:
    by_name: dict[str, list[File]] = {}
    for file in catalog.indexed.values():
        if language_of(file.path):
            parts = _module_of(file.path)
            for name in {*parts[-1:], *_without_src(parts)[-1:]} or {""}:
                by_name.setdefault(name, []).append(file)
    return by_name


def _is_go_package_of(module: str, file: File) -> bool:
    folder = posixpath.dirname(file.path)
    if folder:  # the standard library's `errors` is not this project's errors/
        return module.endswith(f"/{folder}") or (
            "." in module and module.endswith("/" + "/".join(folder.split("/")[-2:]))
        )
    return "/" in module and re.sub(r"[/.]v\d+$", "", module).endswith(file.package)


def _resolve_relative(module: str, importer: str) -> tuple[str, ...]:
    if "/" not in module:  # Python's `..store.disk`
        name = module.lstrip(".")
        module = "../" * (len(module) - len(name) - 1) + name.replace(".", "/")
    return _module_of(posixpath.normpath(posixpath.join(posixpath.dirname(importer), module)))


def _parts(module: str) -> tuple[str, ...]:
    if "/" in module or language_of(module):
        return _module_of(module)
    return tuple(module.split("."))


@lru_cache(maxsize=16384)
def _module_of(path: str) -> tuple[str, ...]:
    stem = path.rpartition(".")[0] if language_of(path) else path
    parts = tuple(part for part in stem.replace("-", "_").split("/") if part not in ("", "."))
    return parts[:-1] if parts and parts[-1] in _PACKAGE_FILES else parts


def _without_src(parts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(part for part in parts if part != "src")


def _crate_root(path: str) -> str:
    return f"/{path}".rpartition("/src/")[0]
