"""Altering a drill's manifests, creating them, and placing their pods."""
