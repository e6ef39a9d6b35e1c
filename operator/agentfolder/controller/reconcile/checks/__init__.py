"""The operator's checks of folders: where they run, and how their results are shared."""
