"""Questions about a finished selection: why, at what price, and how surely."""
