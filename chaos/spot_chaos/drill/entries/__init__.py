"""The ways in which the load reaches a workload, one to a file."""
