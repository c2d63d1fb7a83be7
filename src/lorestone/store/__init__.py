"""Tables, migrations and transactions: the only SQL.

A `Database` hands out connections, to read or to write. Each other module is one subject, as functions
that take such a connection, so that a caller can join any of them in one transaction.
"""
