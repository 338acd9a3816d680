"""Joins the two halves: products of columns as GAM features, and formulas in place of smooths."""
