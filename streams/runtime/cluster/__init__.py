"""Running on Kafka and Redis: `poll` and `replay` write the log, and workers apply it."""
