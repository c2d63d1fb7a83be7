"""The chat proxy: a request goes on to the provider with its lore, and the answer comes back untouched.

Each of the `dialects` reads one provider API, and `templates` opens a text completion's prompt into messages.
`cutting` takes things out of a body, `placement` puts lore in, and `replies` reads an answer as it passes;
none of these does I/O. `routes` and `destinations` say where a request goes, `briefing` gets it its lore, and
`room` fits it to the model's context. `upstream` reaches the provider, `retries` says what to give up when
that refuses, and `relay` takes one request through it all. Where the writer has tools, the `tool_loop` runs
its calls, and `weaving` makes one reply of the rounds.
"""
