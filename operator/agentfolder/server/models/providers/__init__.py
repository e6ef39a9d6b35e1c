"""One adapter for each model API, and the HTTP handling that they share."""
