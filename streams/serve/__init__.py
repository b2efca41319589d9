"""Metrics, the API and the web page."""
