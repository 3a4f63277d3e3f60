"""Resolve a call or a base class to its definition."""

from typing import NamedTuple

from agentmem.codeindex.graph.resolve_names import DEPTH, NameResolver, language_in
from agentmem.codeindex.index.reader import IndexReader
from agentmem.codeindex.parse.outline import (
    SELF,
    SUPER,
    TOP_LEVEL,
    TYPE_KINDS,
    UNKNOWN,
    Base,
    CallSite,
    Located,
    Symbol,
    distinct,
)


class Resolution(NamedTuple):
    """The definitions that a reference may mean."""

    targets: list[Located]
    # False when the targets merely have the right name.
    in_scope: bool = True

    @property
    def certain(self) -> bool:
        return self.in_scope and len(self.targets) == 1


class Resolver:
    """Resolves calls and base classes. `path` is always the file that has the reference."""

    def __init__(self, view: IndexReader) -> None:
        self.names = NameResolver(view)
        self._view = view
        self._members: dict[tuple[str, str, bool], list[Located]] = {}
        self._methods: dict[tuple[str, str], list[Located]] = {}

    def call(self, path: str, call: CallSite) -> Resolution:
        """Resolve a call by scope, or failing that to every method of that name."""
        if (found := self.in_scope(path, call)) is not None:
            return Resolution(found)
        key = (language_in(path).family, call.name)
        if key not in self._methods:
            self._methods[key] = distinct(
                filter(_can_be_member, self.names.in_project(path, call.name))
            )
        return Resolution(self._methods[key], in_scope=False)

    def in_scope(self, path: str, call: CallSite) -> list[Located] | None:
        """Resolve a call by scope and imports alone. None if the receiver's type is unknown."""
        caller = None if call.owner == TOP_LEVEL else self._view.symbols(path)[call.owner]
        if not call.receiver:
            return self._unqualified_call(path, caller, call.name)
        if call.receiver in (SELF, SUPER):
            return self._own_member(path, caller, call.name, inherited=call.receiver == SUPER)
        if call.receiver == UNKNOWN:
            return None
        return self._qualified_call(path, caller, call.receiver, call.name)

    def base(self, path: str, base: Base) -> Resolution:
        """Resolve the type that a class extends or implements."""
        subtypes = self.names.in_file(path, base.heir)
        name = f"{base.receiver}.{base.name}" if base.receiver else base.name
        found = self.types(path, subtypes[0].symbol if subtypes else None, name)
        return Resolution([parent for parent in found if parent not in subtypes])

    def types(self, path: str, inside: Symbol | None, name: str) -> list[Located]:
        """Resolve `name`, which may be dotted, to the types that it can mean."""
        module, _, last = name.rpartition(".")
        if module:
            found = self.names.in_module(path, inside, module, last)
        else:
            found = self.names.visible(path, inside, name)
        return [d for d in found if d.symbol.kind in TYPE_KINDS]

    def _unqualified_call(self, path: str, caller: Symbol | None, name: str) -> list[Located]:
        own = self._own_member(path, caller, name) if language_in(path).implicit_self else None
        # A constructor has its class's name, and `new Session()` is a use of the class.
        if own and own[0].symbol.container.rpartition(".")[2] != name:
            return own
        return self.names.visible(path, caller, name)

    def _qualified_call(
        self, path: str, caller: Symbol | None, receiver: str, name: str
    ) -> list[Located] | None:
        if types := self.types(path, caller, receiver):
            return distinct(member for found in types for member in self._member(found, name))
        if found := self.names.in_module(path, caller, receiver, name):
            return found
        first, last = receiver.partition(".")[0], receiver.rpartition(".")[2]
        is_external = self.names.import_of(path, receiver) or first[0].isupper()
        # An imported `store` may be an object of this project; `os` and `String` cannot be.
        return [] if is_external and not self._view.files_defining(last) else None

    def _own_member(
        self, path: str, caller: Symbol | None, name: str, *, inherited: bool = False
    ) -> list[Located] | None:
        """Find `name` among the members of the caller's class. None outside a known class."""
        while caller and caller.kind != "method" and caller.kind not in TYPE_KINDS:
            enclosing = self.names.in_file(path, caller.container)
            caller = enclosing[0].symbol if enclosing else None
        if caller is None:
            return None
        owner = caller.container if caller.kind == "method" else caller.qualified
        own = [] if inherited else distinct(self.names.in_file(path, f"{owner}.{name}"))
        if own and own[0].symbol.kind != "declaration":
            return own
        types = [d for d in self.names.in_file(path, owner) if d.symbol.kind in TYPE_KINDS]
        if types := types or self.types(path, None, owner):
            return distinct(m for found in types for m in self._member(found, name, inherited))
        return None

    def _member(
        self, owner: Located, name: str, inherited: bool = False, depth: int = DEPTH
    ) -> list[Located]:
        """The type's own member, or else that of its first base to have one."""
        key = (owner.anchor, name, inherited)
        if key not in self._members and depth:
            self._members[key] = found = [] if inherited else self._declared_members(owner, name)
            for base in self._view.references(owner.path).bases:
                if not found and base.heir == owner.symbol.qualified:
                    parents = self.base(owner.path, base).targets
                    found = [m for p in parents for m in self._member(p, name, False, depth - 1)]
            self._members[key] = distinct(found)
        return self._members.get(key, [])

    def _declared_members(self, owner: Located, name: str) -> list[Located]:
        here = distinct(self.names.in_file(owner.path, f"{owner.symbol.qualified}.{name}"))
        if here and here[0].symbol.kind != "declaration":
            return here
        others = self.names.in_project(owner.path, name)
        return distinct([*here, *(d for d in others if self._belongs_to(owner, d))])

    def _belongs_to(self, owner: Located, member: Located) -> bool:
        """Whether `member`, from another file, is a member of `owner`.

        Go, Rust, C++, Ruby and C# allow that.
        """
        container = member.symbol.container
        if not f".{owner.symbol.qualified}".endswith(f".{container}"):
            return False
        return (
            language_in(owner.path).sees == "all"
            or self.names.share_package(owner.path, member.path)
            or owner in self.types(member.path, None, container)
        )


def _can_be_member(found: Located) -> bool:
    """Whether it can be called after a dot. JavaScript assigns plain functions to objects."""
    symbol = found.symbol
    return symbol.kind == "method" or (
        symbol.kind == "function"
        and (
            f".{symbol.name} =" in symbol.signature
            or symbol.signature.startswith(f"{symbol.name}:")
        )
    )
