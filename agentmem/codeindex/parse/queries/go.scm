(package_clause (package_identifier) @package)

(function_declaration name: (_) @name) @definition.function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @container))
  name: (_) @name) @definition.method
(method_elem name: (_) @name) @definition.method
(type_spec name: (_) @name type: (struct_type)) @definition.struct
(type_spec name: (_) @name type: (interface_type)) @definition.interface
(type_spec name: (_) @name) @definition.type
(type_alias name: (_) @name) @definition.type
(source_file (const_declaration (const_spec name: (identifier) @name) @definition.constant))
(source_file (var_declaration (var_spec name: (identifier) @name) @definition.variable))
(source_file (var_declaration (var_spec_list (var_spec name: (identifier) @name) @definition.variable)))

(comment) @comment

; Embedding is the nearest that Go has to inheritance.
(field_declaration !name type: (_) @base)
(interface_type (type_elem (_) @base))

(call_expression function: (identifier) @call)
(call_expression function: (selector_expression operand: (_) @receiver field: (_) @call))

(parameter_declaration name: (identifier) @variable type: (_) @type)
(var_spec name: (identifier) @variable type: (_) @type)
(short_var_declaration
  left: (expression_list . (identifier) @variable)
  right: (expression_list . [
    (composite_literal type: (_) @type)
    (unary_expression operand: (composite_literal type: (_) @type))
  ]))

(import_spec !name path: (_) @import.module)
(import_spec name: (package_identifier) @import.local path: (_) @import.module)
(import_spec name: (dot) path: (_) @import.all)
