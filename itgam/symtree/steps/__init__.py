"""The steps of the default search."""
