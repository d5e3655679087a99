"""Speed, memory and accuracy, beside the reference tools."""
