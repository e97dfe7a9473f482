"""Alembic's entry point. `Writer` passes in a connection that already holds the lock."""

from alembic import context

from kcsearch.store.tables import VERSION_TABLE

context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE, transactional_ddl=True)
context.run_migrations()
