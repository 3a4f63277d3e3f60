; What JavaScript and TypeScript share. Of two patterns that define one name, the first counts.

(class_declaration name: (_) @name) @definition.class
(function_declaration name: (_) @name) @definition.function
(generator_function_declaration name: (_) @name) @definition.function
(method_definition name: [(property_identifier) (private_property_identifier)] @name) @definition.method
(assignment_expression right: (class name: (_) @name) @definition.class)
(variable_declarator name: (identifier) @name value: (class)) @definition.class
(variable_declarator
  name: (identifier) @name
  value: [(arrow_function) (function_expression) (generator_function)]) @definition.function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @definition.function
(assignment_expression
  left: (member_expression
    object: (member_expression object: (identifier) @container property: (_) @_prototype)
    property: (_) @name)
  right: [(arrow_function) (function_expression)]
  (#eq? @_prototype "prototype")) @definition.method
(assignment_expression
  left: (member_expression) @_exports
  right: (function_expression name: (_) @name)
  (#eq? @_exports "module.exports")) @definition.function
(assignment_expression
  left: (member_expression property: (_) @name (#not-eq? @name "exports"))
  right: [(arrow_function) (function_expression)]) @definition.function
(program (lexical_declaration (variable_declarator name: (identifier) @name) @definition.constant))
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @definition.constant))

(comment) @comment
(decorator) @attribute

(export_statement (export_clause (export_specifier name: (_) @export)) !source)
(export_statement value: (identifier) @export @export.default)
(export_statement "default" declaration: (_ name: (_) @export.default))
(assignment_expression
  left: (member_expression) @_exports
  right: [(identifier) @export.default (class name: (_) @export.default) (function_expression name: (_) @export.default)]
  (#eq? @_exports "module.exports"))
(assignment_expression
  left: (member_expression) @_exports
  right: [(identifier) @export (object (shorthand_property_identifier) @export)]
  (#match? @_exports "^(module\\.)?exports\\b"))

(call_expression function: (identifier) @call)
(call_expression function: (member_expression object: (_) @receiver property: (_) @call))
(new_expression constructor: (identifier) @call)
(new_expression constructor: (member_expression object: (_) @receiver property: (_) @call))

(variable_declarator name: (identifier) @variable value: (new_expression constructor: (_) @type))
(assignment_expression left: (_) @variable right: (new_expression constructor: (_) @type))

(import_statement (import_clause (identifier) @import.default) source: (_) @import.module)
(import_statement (import_clause (namespace_import (_) @import.local)) source: (_) @import.module)
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @import.name alias: (_)? @import.local)))
  source: (_) @import.module)
(export_statement
  (export_clause (export_specifier name: (_) @import.name alias: (_)? @import.local))
  source: (_) @import.module)
(export_statement "*" source: (_) @import.all)
(variable_declarator
  name: [
    (identifier) @import.local
    (object_pattern (shorthand_property_identifier_pattern) @import.name)
    (object_pattern (pair_pattern key: (_) @import.name value: (identifier) @import.local))
  ]
  value: (call_expression function: (identifier) @_require arguments: (arguments (string) @import.module))
  (#eq? @_require "require"))
