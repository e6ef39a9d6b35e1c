"""The Agent resource and the platform team's profiles, as pydantic models."""
