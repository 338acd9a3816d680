"""The algorithm of de França (2018)."""
