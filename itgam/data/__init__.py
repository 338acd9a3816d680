"""Reading, checking and encoding tables."""
