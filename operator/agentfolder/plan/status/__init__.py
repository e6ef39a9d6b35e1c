"""An Agent's status: its conditions, its findings and why its pods fail."""
