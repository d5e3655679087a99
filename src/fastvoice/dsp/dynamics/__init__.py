"""Recurrence entropy and detrended fluctuation."""
