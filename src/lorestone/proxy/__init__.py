"""The chat proxy: a request goes on to the provider with its lore, and the answer comes back untouched.

Each of the `dialects` reads one provider API. `placement` puts lore into a body, and `replies` reads an
answer as it passes; none of these does I/O. `briefing` gets a request its lore, `upstream` reaches the
provider, and `relay` takes one request through it all. Where the writer has tools, the `tool_loop` runs its
calls, and `weaving` makes one reply of the rounds.
"""
