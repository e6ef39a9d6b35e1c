"""The running operator: watches, work queue, Lease, API calls and metrics."""
