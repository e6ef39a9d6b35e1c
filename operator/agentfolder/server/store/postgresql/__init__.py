"""PostgreSQL: its URL, a pool of connections, and transactions on them."""
