"""Joins the two halves: features derived from several columns, and formulas in place of smooths."""
