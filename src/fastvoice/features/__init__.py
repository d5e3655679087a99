"""One module per feature set, and the catalogue of their columns."""
