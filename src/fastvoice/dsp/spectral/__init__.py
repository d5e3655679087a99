"""Short-time spectra, and what is read from them: bands, formants and bandwidth."""
