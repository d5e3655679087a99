"""logMMSE enhancement."""
