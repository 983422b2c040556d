"""Clusters and their nodes: creating them with kind, lending nodes to drills, and copying images."""
