"""The vocabulary's measures: size and growth, frequencies, pairs, and the weekly variation of ranks."""

from streams.analysis.vocabulary.summary import Vocabulary

__all__ = ["Vocabulary"]
