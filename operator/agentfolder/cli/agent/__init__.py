"""Talking to a running agent over A2A, for `chat`, `runs` and `approve`."""
