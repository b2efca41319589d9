"""One small interface to stored state, on SQLite or Redis."""
