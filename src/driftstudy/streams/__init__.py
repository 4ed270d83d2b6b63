"""Streams: generators, public data, readers for users' files, and when each label is revealed."""
