"""Tools' names and JSON Schemas: read, rewritten for providers, and checked against calls."""
