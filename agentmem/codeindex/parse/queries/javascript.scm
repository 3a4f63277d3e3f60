(field_definition property: (_) @name value: [(arrow_function) (function_expression)]) @definition.method
(class_heritage (_) @base)
(formal_parameters (identifier) @variable)
