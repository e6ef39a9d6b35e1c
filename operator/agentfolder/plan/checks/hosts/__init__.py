"""A profile's `limits.hosts`: the addresses of an Agent and its folder, and their check."""
