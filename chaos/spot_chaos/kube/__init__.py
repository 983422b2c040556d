"""The Kubernetes API: a client, watches, and changes that can be undone."""
