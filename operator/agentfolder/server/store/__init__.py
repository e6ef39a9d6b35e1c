"""The durable store: the same SQL on SQLite and PostgreSQL."""
