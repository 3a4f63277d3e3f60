(class name: [(constant) @name (scope_resolution scope: (_) @container name: (_) @name)]) @definition.class
(module name: [(constant) @name (scope_resolution scope: (_) @container name: (_) @name)]) @definition.module
(method name: (_) @name) @definition.function
(singleton_method name: (_) @name) @definition.function
(assignment left: (constant) @name) @definition.constant

(comment) @comment
(body_statement (identifier) @section.private (#any-of? @section.private "private" "protected"))
(body_statement (identifier) @section.public (#eq? @section.public "public"))

(superclass (_) @base)
(call
  !receiver
  method: (identifier) @_mixin
  arguments: (argument_list [(constant) (scope_resolution)] @base)
  (#any-of? @_mixin "include" "extend" "prepend"))

(call !receiver method: (identifier) @call)
(call receiver: (_) @receiver method: (identifier) @call (#not-eq? @call "new"))
(call
  receiver: [(constant) @call (scope_resolution scope: (_) @receiver name: (_) @call)]
  method: (identifier) @_new
  (#eq? @_new "new"))
; A name alone on a line is a call without parentheses.
(method body: (body_statement (identifier) @call))

(assignment
  left: [(identifier) (instance_variable)] @variable
  right: (call receiver: [(constant) (scope_resolution)] @type method: (identifier) @_new)
  (#eq? @_new "new"))

(call
  method: (identifier) @_require
  arguments: (argument_list (string (string_content) @import.all))
  (#any-of? @_require "require" "require_relative"))
