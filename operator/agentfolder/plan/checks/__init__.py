"""Checks that an Agent must pass before its objects are rendered."""
