"""Tools over an agent's project: its workspace, laid over the read-only files of its folder."""
