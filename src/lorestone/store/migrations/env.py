"""Alembic's entry point: run the steps inside the caller's transaction."""

from alembic import context

from lorestone.store.migrations import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    version_table=VERSION_TABLE,
    transactional_ddl=True,
    render_as_batch=True,
)
context.run_migrations()
