"""Train the pitch tracker's scorer: `python -m bench.training`."""
