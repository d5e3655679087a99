"""The one path from samples to rows, for files, arrays and live audio."""
