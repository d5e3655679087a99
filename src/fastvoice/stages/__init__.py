"""Streaming stages: each has `push` and `finish` and holds bounded state."""
