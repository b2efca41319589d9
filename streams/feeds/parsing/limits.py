"""What the parsers refuse."""

MAX_BYTES = 32 * 1024 * 1024
MAX_ITEMS = 50_000
MAX_DEPTH = 256  # also libxml2's own limit
MAX_NODES = 1_000_000  # elements and attributes, or JSON values: each takes far more memory than its bytes
MAX_ADDRESS = 8192
MAX_LABEL = 1000  # characters kept of an author, a category, a language or a feed's title
MAX_CATEGORIES = 100


class NotAFeed(Exception):
    """The message says what the document is instead, without quoting it."""


class PastLimit(NotAFeed):
    """The document may be a feed, but reading it would take too much."""


def check_items(count: int) -> None:
    if count > MAX_ITEMS:
        raise PastLimit(f"more than {MAX_ITEMS:,} items")
