"""A chat, request by request.

`turn.take_turn` makes an `Exchange`: one request on its way to the writer. `Turns` takes and finishes those
of live chats, which its `Ledger` holds in memory, and `dry_run` takes those that store nothing.
"""
