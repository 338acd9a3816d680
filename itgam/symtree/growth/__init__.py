"""The search that changes any part of a formula, and then refits all its constants."""
