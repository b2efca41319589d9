"""Feed lists, fetching, parsing, dates, item identity and scheduling."""
