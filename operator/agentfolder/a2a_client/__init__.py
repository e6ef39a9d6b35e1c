"""The parts of an A2A client that `chat` and remote subagents share. They use no SDK or network."""
