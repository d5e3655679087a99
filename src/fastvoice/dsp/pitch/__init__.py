"""F0 and voicing: bands, candidates, a small network and a decoder."""
