"""Standing queries, matched against every new item."""
