"""Alembic's entry point. `Writer` passes in a connection that already holds the lock."""

from alembic import context

from kcsearch.store.tables import VERSION_TABLE

connection = context.config.attributes["connection"]
context.configure(
    connection,
    version_table=VERSION_TABLE,
    version_table_schema=connection.dialect.default_schema_name,  # not that of a later schema on the search path
    transactional_ddl=True,
)
context.run_migrations()
