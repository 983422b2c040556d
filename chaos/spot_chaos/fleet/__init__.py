"""`run --all`: every workload of some manifests, in as few reclaims as keep each verdict its own."""
