"""Who cites whom, how that graph changes, and what addresses reveal."""

from streams.analysis.links.live import Links

__all__ = ["Links"]
