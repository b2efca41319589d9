"""Taking alerts to people and programs, without Prometheus."""
