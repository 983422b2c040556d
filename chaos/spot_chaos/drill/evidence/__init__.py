"""Watching pods, endpoints, the container runtime, connections, logs and the machine."""
