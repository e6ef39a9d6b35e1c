"""Reads of the Secrets and ConfigMaps that an Agent's pods and callers refer to."""
