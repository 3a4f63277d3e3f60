(class_definition name: (identifier) @name) @definition.class
(function_definition name: (identifier) @name) @definition.function
(module (expression_statement (assignment left: (identifier) @name) @definition.variable))

(comment) @comment
(decorator) @attribute
(class_definition body: (block . (expression_statement (string (string_content) @docstring))))
(function_definition body: (block . (expression_statement (string (string_content) @docstring))))

(class_definition
  superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))

(call function: (identifier) @call)
(call function: (attribute object: (_) @receiver attribute: (identifier) @call))
(decorator (identifier) @call)

(parameters [(identifier) @variable (default_parameter name: (identifier) @variable)])
(typed_parameter (identifier) @variable type: (_) @type)
(typed_default_parameter name: (identifier) @variable type: (_) @type)
(assignment left: [(identifier) (attribute)] @variable type: (_) @type)
(assignment left: [(identifier) (attribute)] @variable !type right: (call function: (_) @type))
(assignment left: (attribute) @variable !type right: (identifier) @type.of)

(import_statement name: (dotted_name) @import.module @import.local)
(import_statement name: (aliased_import name: (_) @import.module alias: (_) @import.local))
(import_from_statement module_name: (_) @import.module name: (dotted_name) @import.name)
(import_from_statement
  module_name: (_) @import.module
  name: (aliased_import name: (_) @import.name alias: (_) @import.local))
(import_from_statement module_name: (_) @import.all (wildcard_import))
