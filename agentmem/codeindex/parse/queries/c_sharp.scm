(namespace_declaration name: (_) @package)
(file_scoped_namespace_declaration name: (_) @package)

(class_declaration name: (_) @name) @definition.class
(record_declaration name: (_) @name) @definition.class
(struct_declaration name: (_) @name) @definition.struct
(interface_declaration name: (_) @name) @definition.interface
(enum_declaration name: (_) @name) @definition.enum
(delegate_declaration name: (_) @name) @definition.type
(method_declaration name: (_) @name) @definition.method
(constructor_declaration name: (_) @name) @definition.method
(local_function_statement name: (_) @name) @definition.function
(property_declaration name: (_) @name) @definition.variable

[(comment) (documentation_comment)] @comment

(base_list [(identifier) (generic_name) (qualified_name)] @base)
(primary_constructor_base_type type: (_) @base)

(invocation_expression function: [(identifier) @call (generic_name (identifier) @call)])
(invocation_expression
  function: (member_access_expression
    expression: [(_) @receiver "this" @receiver "base" @receiver.super]
    name: [(identifier) @call (generic_name (identifier) @call)]))
(conditional_access_expression
  condition: (_) @receiver
  (invocation_expression
    function: (member_binding_expression name: [(identifier) @call (generic_name (identifier) @call)])))
(object_creation_expression type: [(identifier) @call (generic_name (identifier) @call)])

(parameter type: (_) @type name: (_) @variable)
(property_declaration type: (_) @type name: (_) @field)
(variable_declaration
  type: [(identifier) (generic_name) (qualified_name) (nullable_type) (predefined_type)] @type
  (variable_declarator name: (_) @variable))
(variable_declaration
  type: (implicit_type)
  (variable_declarator name: (_) @variable (object_creation_expression type: (_) @type)))

(using_directive !name [(identifier) (qualified_name)] @import.all)
(using_directive name: (_) @import.local (qualified_name qualifier: (_) @import.module name: (_) @import.name))
