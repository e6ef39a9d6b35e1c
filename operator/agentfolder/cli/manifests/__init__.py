"""Reading, writing and validating YAML manifests."""
