"""What a model can call.

A `Tool` is one typed function, and the `registry` lists them for every surface. A call has a `ToolContext`,
which knows who is looking and which reply a write belongs to. The `keeper` makes those calls after a reply.
"""
