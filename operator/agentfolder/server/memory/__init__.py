"""The memory that requests may hold, and the turns that callers take at it."""
