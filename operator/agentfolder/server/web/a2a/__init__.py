"""A2A as a way in. Beside the tool for remote agents, only this package knows the protocol."""
