(namespace_definition name: (_) @package)

(class_declaration name: (_) @name) @definition.class
(interface_declaration name: (_) @name) @definition.interface
(trait_declaration name: (_) @name) @definition.trait
(enum_declaration name: (_) @name) @definition.enum
(function_definition name: (_) @name) @definition.function
(method_declaration name: (_) @name) @definition.method
(const_declaration (const_element . (name) @name)) @definition.constant

(comment) @comment

(base_clause (_) @base)
(class_interface_clause (_) @base)
(use_declaration [(name) (qualified_name)] @base)

(function_call_expression function: [(name) @call (qualified_name (name) @call)])
(member_call_expression object: (_) @receiver name: (name) @call)
(nullsafe_member_call_expression object: (_) @receiver name: (name) @call)
(scoped_call_expression scope: (_) @receiver name: (name) @call (#not-eq? @receiver "parent"))
(scoped_call_expression scope: (relative_scope "parent") @receiver.super name: (name) @call)
(object_creation_expression [(name) @call (qualified_name (namespace_name) @receiver (name) @call)])

(simple_parameter type: (_) @type name: (_) @variable)
(property_promotion_parameter type: (_) @type name: (_) @field @variable)
(property_declaration type: (_) @type (property_element name: (_) @field))
(assignment_expression left: (_) @variable right: (object_creation_expression [(name) (qualified_name)] @type))

(namespace_use_declaration) @import.path
