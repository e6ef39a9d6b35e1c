"""Find out which caller a bearer token stands for: a listed token, a named one, or a JWT."""
