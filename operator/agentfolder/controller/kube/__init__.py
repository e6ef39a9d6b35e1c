"""What any Kubernetes operator needs: a client, a cache, watches and a Lease. It knows no Agent."""
