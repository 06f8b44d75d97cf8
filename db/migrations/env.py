"""Alembic's entry point. `db.database` passes it a connection that is already in a transaction."""

from alembic import context

from db import schema

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=schema.metadata,
    version_table=schema.REVISION_TABLE,
    render_as_batch=True,
)
context.run_migrations()
