"""The files users bring, and the synthetic workload."""
