(class_specifier name: (type_identifier) @name body: (_)) @definition.class
(alias_declaration name: (_) @name) @definition.type
(namespace_definition name: (_) @package)
; A qualified name, `Session::refresh`, carries its container.
(function_definition
  declarator: [
    (function_declarator
      declarator: [(field_identifier) (qualified_identifier) (destructor_name) (operator_name)] @name)
    (pointer_declarator
      declarator: (function_declarator declarator: [(field_identifier) (qualified_identifier)] @name))
    (reference_declarator
      (function_declarator
        declarator: [(identifier) (field_identifier) (qualified_identifier) (operator_name)] @name))
  ]) @definition.function
(field_declaration
  declarator: [
    (function_declarator declarator: (field_identifier) @name)
    (pointer_declarator declarator: (function_declarator declarator: (field_identifier) @name))
    (reference_declarator (function_declarator declarator: (field_identifier) @name))
  ]) @definition.declaration

(template_parameter_list) @attribute
(class_specifier body: (field_declaration_list "{" @section.private))
(access_specifier ["private" "protected"] @section.private)
(access_specifier "public" @section.public)

(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)

(call_expression function: (qualified_identifier scope: (_) @receiver name: (identifier) @call))
(call_expression function: (template_function name: (_) @call))
(new_expression type: (type_identifier) @call)

(parameter_declaration
  type: (_) @type
  declarator: [(identifier) @variable (pointer_declarator (identifier) @variable) (reference_declarator (identifier) @variable)])
(declaration
  type: [(type_identifier) (qualified_identifier) (template_type)] @type
  declarator: [(identifier) @variable (init_declarator declarator: (identifier) @variable)])
(field_declaration
  type: (_) @type
  declarator: [(field_identifier) @field (pointer_declarator (field_identifier) @field)])
