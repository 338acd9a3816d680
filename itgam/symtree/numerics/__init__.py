"""Least squares, the fit of inner constants, and the score."""
