"""Compiled loops: arrays in, arrays out, GIL released."""
