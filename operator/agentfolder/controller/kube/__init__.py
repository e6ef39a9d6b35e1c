"""Kubernetes plumbing for any operator: a client, a cache, watches and a Lease."""
