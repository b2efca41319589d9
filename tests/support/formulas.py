"""Measures computed the slow way, straight from their definitions."""


def gini_by_double_sum(counts):
    return sum(abs(a - b) for a in counts for b in counts) / (2 * len(counts) * sum(counts))
