"""For the callers that have yet to move."""

from driftstudy.streams.io.values import identities as key_texts

__all__ = ["key_texts"]
