"""The three ways to run the core; the only package that imports Kafka or Faust."""
