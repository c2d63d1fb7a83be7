"""Tables, migrations and transactions: the only SQL.

A `Database` hands out connections, to read or to write: `locations` opens one, in `sqlite` or `postgres`.
Most other modules are one subject each, as functions that take such a connection, so that a caller can
join any of them in one transaction.
"""
