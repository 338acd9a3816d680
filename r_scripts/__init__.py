"""The R code: thin calls to mgcv."""
