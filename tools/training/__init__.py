"""Train the pitch tracker's scorer: `python -m tools.training`."""
