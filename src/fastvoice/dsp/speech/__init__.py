"""Speech and pauses, syllables, and the borders of voicing."""
