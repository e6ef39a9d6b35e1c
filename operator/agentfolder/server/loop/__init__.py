"""The run loop: what an agent does with a message."""
