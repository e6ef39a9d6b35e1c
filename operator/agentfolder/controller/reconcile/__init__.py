"""A pass: one reconciliation of one Agent. Start with `reconciler.py`."""
