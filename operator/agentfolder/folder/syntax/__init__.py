"""Parsers from bytes to values with line numbers. No message here quotes the source text."""
