"""Fetching feeds: politely, within limits, and at the right moment."""
