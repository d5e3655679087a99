"""Signal processing by topic. A kernel (`_name`) lives beside the wrapper that owns its state."""
