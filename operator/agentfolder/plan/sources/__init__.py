"""What a plan knows of the Secrets and ConfigMaps that an Agent refers to."""
