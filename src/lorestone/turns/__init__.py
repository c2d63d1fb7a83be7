"""A chat, request by request.

An `Exchange` is one request on its way to the writer, and `Turns` begins and finishes each. The `ledger`
holds a campaign's latest chats in memory. `commands` are answered in a line, `calls` are the writer's use of
the tools, and `reminders` go before the writer beside the lore.
"""
