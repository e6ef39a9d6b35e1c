"""One package for each folder format, listed in `registry`, and what their loaders share."""
