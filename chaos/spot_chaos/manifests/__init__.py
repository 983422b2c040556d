"""Reading and rendering Kubernetes manifests, with no cluster."""
