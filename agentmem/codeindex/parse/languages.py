"""The languages. Each is a grammar wheel, query files, and a few facts about scope."""

from typing import Literal, NamedTuple


class Language(NamedTuple):
    """How to parse one language, and how its names are scoped."""

    name: str
    extensions: str
    # `module:function` in the grammar's wheel.
    grammar: str
    # Files in queries/, read as one. Languages that start with the same one can call each other.
    queries: tuple[str, ...]
    # Searched for in a definition's text up to the end of its name. A symbol is exported unless
    # `private` matches; where `public` is given, that must match too, or the symbol must be a
    # member of one of the `open_kinds`.
    public: str = ""
    private: str = ""
    open_kinds: tuple[str, ...] = ("interface", "trait")
    # Whose definitions a file can use without importing them.
    sees: Literal["file", "folder", "package", "all"] = "file"
    # Whether a bare `save()` in a method can mean `this.save()`.
    implicit_self: bool = False
    # Whether `store::open()` can name a module that the file has not imported.
    spells_paths: bool = False

    @property
    def family(self) -> str:
        """Languages of one family can call each other."""
        return self.queries[0]


_JAVASCRIPT = Language(
    "javascript",
    ".js .jsx .mjs .cjs",
    "tree_sitter_javascript:language",
    ("ecmascript", "javascript", "jsx"),
    public=r"\bexports?\b",
    private=r"\b(private|protected)\s|#\w+$",
    open_kinds=("class", "interface", "constant"),
)

LANGUAGES = (
    Language(
        "python",
        ".py .pyi .pyw",
        "tree_sitter_python:language",
        ("python",),
        private=r"\b_(?!_\w+__$)\w*$",
    ),
    _JAVASCRIPT,
    _JAVASCRIPT._replace(
        name="typescript",
        extensions=".ts .mts .cts",
        grammar="tree_sitter_typescript:language_typescript",
        queries=("ecmascript", "typescript"),
    ),
    _JAVASCRIPT._replace(
        name="tsx",
        extensions=".tsx",
        grammar="tree_sitter_typescript:language_tsx",
        queries=("ecmascript", "typescript", "jsx"),
    ),
    Language(
        "go", ".go", "tree_sitter_go:language", ("go",), private=r"\b[a-z_]\w*$", sees="folder"
    ),
    Language(
        "rust",
        ".rs",
        "tree_sitter_rust:language",
        ("rust",),
        public=r"\bpub\s|\bmacro_rules\b",
        spells_paths=True,
    ),
    Language(
        "php",
        ".php",
        "tree_sitter_php:language_php",
        ("php",),
        private=r"\b(private|protected)\s",
        sees="package",
        spells_paths=True,
    ),
    Language(
        "c#",
        ".cs",
        "tree_sitter_c_sharp:language",
        ("c_sharp",),
        public=r"\bpublic\s",
        sees="package",
        spells_paths=True,
        implicit_self=True,
    ),
    Language(
        "java",
        ".java",
        "tree_sitter_java:language",
        ("java",),
        public=r"\bpublic\s",
        sees="package",
        spells_paths=True,
        implicit_self=True,
    ),
    Language(
        "ruby",
        ".rb .rake",
        "tree_sitter_ruby:language",
        ("ruby",),
        private=r"\b(private|protected)\s",
        sees="all",
        implicit_self=True,
    ),
    Language("c", ".c", "tree_sitter_c:language", ("c",), private=r"\bstatic\s", sees="all"),
    # A header may be either, and the C++ grammar reads both.
    Language(
        "c++",
        ".cc .cpp .cxx .h .hh .hpp .hxx",
        "tree_sitter_cpp:language",
        ("c", "cpp"),
        private=r"^static\s",
        sees="all",
        implicit_self=True,
    ),
)

_BY_EXTENSION = {
    extension: language for language in LANGUAGES for extension in language.extensions.split()
}


def language_of(path: str) -> Language | None:
    """The language for the file's extension, if it has a grammar."""
    return _BY_EXTENSION.get(path[path.rfind(".") :].lower())
