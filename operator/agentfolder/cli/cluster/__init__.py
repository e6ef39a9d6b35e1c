"""Access to a cluster through the user's kubeconfig."""
