"""The clouds' metadata services: one file for each cloud, the fake server, a reader and the exporter."""
