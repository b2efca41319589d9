"""Trending stories: terms and pairs that many independent sources take up at once."""

from streams.analysis.trends.detector import Trends

__all__ = ["Trends"]
