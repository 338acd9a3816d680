"""One GAM: its terms, its family, the fit by mgcv, and the fitted model as plain arrays."""
