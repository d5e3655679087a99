"""fastvoice beside the reference tools that are installed, on the same recordings."""
