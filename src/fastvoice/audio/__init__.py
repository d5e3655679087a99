"""Files and arrays to mono float blocks, and resampling."""
