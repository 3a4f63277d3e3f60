"""Extract symbols and references from source files with tree-sitter."""
