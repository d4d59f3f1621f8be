"""Scheduling limits, with the meanings that Vertex AI gives them. Pure."""
