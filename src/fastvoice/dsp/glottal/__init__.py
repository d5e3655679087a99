"""Glottal cycles, and how regular and how periodic they are."""
