"""Callers and callees across files. Each project has a decoy with the same name."""

import pytest

from agentmem.base.errors import Invalid
from agentmem.codeindex.lookup import find_symbol, walk_graph

# The files, a caller, and all that it calls.
PROJECTS = {
    "python": (
        {
            "src/shop/__init__.py": "from .store import Store",
            "src/shop/store.py": """
                class Base:
                    def load(self): ...
                class Store(Base): ...
                def connect(): ...
                def close(): ...
            """,
            "src/shop/decoy.py": """
                class Store:
                    def load(self): ...
                def connect(): ...
                def close(): ...
                def dumps(): ...
            """,
            "src/shop/auth.py": """
                import json
                from shop import Store
                from . import store
                from .store import connect as dial
                def login(close):
                    db = Store()
                    db.load(); dial(); store.close(); json.dumps(); close()
            """,
        },
        "src/shop/auth.py::login",
        "src/shop/store.py:: Base.load Store close connect",
    ),
    "typescript": (
        {
            "src/store/index.ts": 'export * from "./disk"; export { shut as close } from "./disk"',
            "src/store/disk.ts": """
                export class Store { load() {} }
                export function shut() {}
                export function connect() {}
                export default function create() {}
            """,
            "src/decoy.ts": "export class Store { load() {} }\nexport function shut() {}",
            "src/auth.tsx": """
                import { Store, close } from "./store";
                import make from "./store/disk.js";
                import * as disk from "@/store/disk";
                export const login = (db: Store) => { db.load(); close(); make(); disk.connect() }
            """,
        },
        "src/auth.tsx::login",
        "src/store/disk.ts:: Store.load connect create shut",
    ),
    "javascript": (
        {
            "lib/store.js": """
                function create() {}
                function connect() {}
                module.exports = create
                module.exports.connect = connect
                exports.close = function () {}
            """,
            "decoy/store.js": "function create() {}\nfunction connect() {}",
            "lib/auth.js": """
                const store = require("./store")
                const { connect } = require("./store")
                function login() { store(); connect(); store.close() }
            """,
        },
        "lib/auth.js::login",
        "lib/store.js:: close connect create",
    ),
    "go": (
        {
            "store/types.go": "package store\ntype Store struct{}",
            "store/store.go": "package store\nfunc (s *Store) Load() {}\nfunc New() {}",
            "errors/decoy.go": """
                package errors
                type Store struct{}
                func (s *Store) Load() {}
                func New() {}
            """,
            "auth.go": """
                package shop
                import ("errors"; "example.com/shop/store")
                func Login(db *store.Store) { db.Load(); store.New(); errors.New("") }
            """,
        },
        "auth.go::Login",
        "store/store.go:: New Store.Load",
    ),
    "rust": (
        {
            "src/lib.rs": "pub use crate::store::Store;",
            "src/store/mod.rs": """
                pub struct Store;
                impl Store { pub fn new() -> Self {} pub fn load(&self) {} }
                pub fn connect() {}
                pub fn close() {}
            """,
            "other/src/store.rs": """
                pub struct Store;
                impl Store { pub fn new() -> Self {} pub fn load(&self) {} }
                pub fn connect() {}
            """,
            "src/auth.rs": """
                use crate::{store::connect as dial, Store};
                fn login() { let db = Store::new(); db.load(); dial(); super::store::close(); }
            """,
        },
        "src/auth.rs::login",
        "src/store/mod.rs:: Store.load Store.new close connect",
    ),
    "php": (
        {
            "src/Store.php": r"""<?php namespace Shop\Data;
                class Store { function load() {} static function open() {} }
                function connect() {}
            """,
            "decoy/Store.php": "<?php namespace Decoy; class Store { function load() {} }",
            "src/Auth.php": r"""<?php namespace Shop;
                use Shop\Data\Store as Db;
                use function Shop\Data\connect;
                class Auth {
                    function __construct(private Db $db) {}
                    function login() { $this->db->load(); Db::open(); connect(); }
                }
            """,
        },
        "src/Auth.php::Auth.login",
        "src/Store.php:: Store.load Store.open connect",
    ),
    "c#": (
        {
            "Store.cs": """
                namespace Shop.Data;
                public class Store { public void Load() {} }
                public class Base { protected void Close() {} }
            """,
            "Decoy.cs": "namespace Decoy; public class Store { public void Load() {} }",
            "Auth.cs": """
                using Shop.Data;
                namespace Shop;
                class Auth : Base { void Login() { var db = new Store(); db.Load(); Close(); } }
            """,
        },
        "Auth.cs::Auth.Login",
        "Store.cs:: Base.Close Store Store.Load",
    ),
    "java": (
        {
            "data/Store.java": """
                package shop.data;
                public class Store {
                    public Store() {}
                    public void load() {}
                    public void load(int n) {}
                    public static void connect() {}
                    public void trim() {}
                }
            """,
            "decoy/Store.java": "package decoy; public class Store { public void load() {} }",
            "Auth.java": """
                package shop;
                import shop.data.Store;
                import static shop.data.Store.connect;
                class Auth {
                    Store db;
                    void login(String name) { db = new Store(); db.load(); connect(); name.trim(); }
                }
            """,
        },
        "Auth.java::Auth.login",
        "data/Store.java:: Store Store.connect Store.load",
    ),
    "ruby": (
        {
            "lib/store.rb": """
                module Shop
                  module Closing
                    def close; end
                  end
                  class Store
                    def load; end
                  end
                end
            """,
            "lib/decoy.rb": "module Decoy\n  class Store\n    def load; end\n  end\nend",
            "lib/auth.rb": """
                module Shop
                  class Auth
                    include Closing
                    def login
                      db = Store.new
                      db.load
                      close
                    end
                  end
                end
            """,
        },
        "lib/auth.rb::Shop.Auth.login",
        "lib/store.rb:: Shop.Closing.close Shop.Store Shop.Store.load",
    ),
    "c": (
        {
            "store.h": "int load(void);",
            "store.c": "int load(void) { return 0; }",
            "decoy.c": "static int load(void) { return 1; }",
            "auth.c": '#include "store.h"\nint login(void) { return load(); }',
        },
        "auth.c::login",
        "store.c:: load",
    ),
    "c++": (
        {
            "store.h": "namespace db { class Store { public: void load(); }; void connect(); }",
            "store.cpp": "namespace db { void Store::load() {}\nvoid connect() {} }",
            "decoy.cpp": "namespace net { class Cache { void load() {} };\nvoid connect() {} }",
            "auth.cpp": '#include "store.h"\nvoid login(db::Store& s) { s.load(); db::connect(); }',
        },
        "auth.cpp::login",
        "store.cpp:: Store.load connect",
    ),
}


@pytest.mark.parametrize("language", PROJECTS)
def test_calls_resolve_across_files_in_both_directions(language, code):
    files, caller, called = PROJECTS[language]
    code.write(files)
    path, *names = called.split()
    assert code.graph("callees", caller) == [path + name for name in names]
    for name in names:
        assert caller in code.graph("callers", path + name)


def test_hops_follow_a_cycle_once(code):
    code.write({"a.py": "def a(): b()\ndef b(): c()\ndef c(): a()\nc()"})
    assert code.graph("callees", "a") == ["a.py::b"]
    assert code.graph("callees", "a", hops=2) == ["a.py::b", "a.py::c"]
    assert code.graph("callers", "c", hops=10) == ["a.py", "a.py::a", "a.py::b", "a.py::c"]
    text = code.ask(walk_graph, "c", "callers", 2).text
    assert "a.py:4 (top level)" in text
    assert "a.py:1 a (hop 2, via b)" in text


def test_circular_imports_and_bases_end(code):
    code.write(
        {
            "a.py": "from b import *\nfrom b import B\nclass A(B):\n  def go(self): self.x(); y()",
            "b.py": "from a import *\nfrom a import A\nclass B(A): ...",
        }
    )
    assert code.graph("callees", "A.go") == []


def test_inheritance_is_an_edge(code):
    code.write({"a.py": "class A: ...", "b.py": "from a import A\nclass B(A): ..."})
    assert code.graph("callers", "A") == ["b.py::B"]
    assert code.ask(walk_graph, "B", "callees").data["results"][0]["relation"] == "extends"


def test_super_skips_the_override(code):
    code.write({"a.py": "class A:\n def f(self): ...\nclass B(A):\n def f(self): super().f()"})
    assert code.graph("callees", "B.f") == ["a.py::A.f"]


def test_an_unknown_receiver_is_reported_as_uncertain_and_not_followed(code):
    code.write(
        {
            "a.py": "class A:\n  def save(self): deeper()\ndef deeper(): ...",
            "b.py": "class B:\n  def save(self): ...\ndef run(thing): thing.save()",
        }
    )
    assert code.graph("callees", "run", hops=3) == ["a.py::A.save?", "b.py::B.save?"]
    assert code.graph("callers", "A.save") == ["b.py::run?"]
    assert "Possibly" in code.ask(walk_graph, "A.save", "callers").text


def test_another_language_is_never_the_caller(code):
    code.write({"a.py": "class A:\n  def save(self): ...", "b.js": "function f(x) { x.save() }"})
    assert code.graph("callers", "save") == []


def test_an_ambiguous_name_gets_the_choices_and_no_guess(code):
    code.write({"a/util.py": "def helper(): ...\nhelper()", "b/util.py": "def helper(): ..."})
    reply = code.ask(walk_graph, "helper", "callers")
    assert (reply.data["ambiguous"], reply.data["results"]) == (True, [])
    assert reply.text.splitlines()[1:] == ["  a/util.py::helper", "  b/util.py::helper"]
    assert code.graph("callers", "a/util.py::helper") == ["a/util.py"]


def test_symbols_are_found_by_name_container_path_and_kind(code):
    code.write({"src/a.py": "def go(): ...\nclass A:\n  def go(self):\n    return 1"})
    assert code.defined("go") == ["src/a.py::go", "src/a.py::A.go"]
    assert code.defined("go", kind="method") == ["src/a.py::A.go"]
    assert code.defined("A::go") == code.defined("a.py::A.go") == ["src/a.py::A.go"]
    assert code.defined(".\\src\\a.py::go") == ["src/a.py::go"]
    [result] = code.ask(find_symbol, "A.go").data["results"]
    assert result["snippet"] == "  def go(self):\n    return 1"


def test_a_long_class_lists_its_members(code):
    methods = "".join(f"  def step_{n}(self):\n    pass\n" for n in range(20))
    code.write({"a.py": f"class Long:\n{methods}"})
    assert "40|  def step_19(self)" in code.ask(find_symbol, "Long").text


@pytest.mark.parametrize("name", ['"', "%", "a::", "x\0\ud800", "a." * 50_000], ids=len)
def test_a_name_is_only_text(code, name):
    code.write({"a.py": "def a(): ..."})
    assert code.defined(name) == []
    assert code.ask(walk_graph, name, "callers").text.startswith("No symbol is called")


def test_mistakes_get_advice(code):
    code.write({"a.py": "def refresh(): ..."})
    assert "Did you mean refresh?" in code.ask(find_symbol, "refersh").text
    assert "a.py::refresh (function)" in code.ask(find_symbol, "refresh", "class").text
    with pytest.raises(Invalid, match="The kinds are"):
        code.ask(find_symbol, "refresh", "func")
    with pytest.raises(Invalid, match="from 1 to 10"):
        code.ask(walk_graph, "refresh", "callers", 11)
