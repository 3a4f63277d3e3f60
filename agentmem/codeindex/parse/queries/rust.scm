(function_item name: (_) @name) @definition.function
(function_signature_item name: (_) @name) @definition.function
(struct_item name: (_) @name) @definition.struct
(union_item name: (_) @name) @definition.struct
(enum_item name: (_) @name) @definition.enum
(trait_item name: (_) @name) @definition.trait
(type_item name: (_) @name) @definition.type
(const_item name: (_) @name) @definition.constant
(static_item name: (_) @name) @definition.variable
(macro_definition name: (_) @name) @definition.macro
(mod_item name: (_) @name body: (_)) @definition.namespace
(impl_item type: (_) @name !trait) @scope.struct
(impl_item trait: (_) type: (_) @name) @scope.trait

[(line_comment) (block_comment)] @comment
(attribute_item) @attribute

(impl_item trait: (_) @base)
(trait_item bounds: (trait_bounds (_) @base))

(call_expression function: (identifier) @call)
(call_expression function: (field_expression value: (_) @receiver field: (field_identifier) @call))
(call_expression function: (scoped_identifier path: (_) @receiver name: (_) @call))
(generic_function function: (identifier) @call)
(generic_function function: (field_expression value: (_) @receiver field: (_) @call))
(generic_function function: (scoped_identifier path: (_) @receiver name: (_) @call))
(macro_invocation macro: (identifier) @call)
; A macro's arguments are only tokens, but `name(` in them is nearly always a call.
(token_tree (identifier) @call @call.unsure . (token_tree . "("))

(parameter pattern: (identifier) @variable type: (_) @type)
(field_declaration name: (_) @field type: (_) @type)
(let_declaration pattern: (identifier) @variable type: (_) @type)
(let_declaration pattern: (identifier) @variable !type value: (struct_expression name: (_) @type))
(let_declaration
  pattern: (identifier) @variable
  !type
  value: (call_expression function: (scoped_identifier path: (_) @type name: (_) @_new))
  (#any-of? @_new "new" "default"))

(use_declaration argument: (_) @import.path)
