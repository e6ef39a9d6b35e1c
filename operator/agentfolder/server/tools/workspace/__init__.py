"""Tools that work in the workspace, the one directory that an agent may change."""
