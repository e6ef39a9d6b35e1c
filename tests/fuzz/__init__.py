"""A seeded fuzzer of the parsers. `make fuzz` runs it.

It mutates whole files and counts CPU time. Hypothesis, which the property tests use, does neither,
and its examples are too short to show a cost that is not linear.
"""
