"""Checks that hold for every format: paths, URLs, headers, scripts and ignored files."""
