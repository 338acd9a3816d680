"""The scikit-learn estimators for GAMs. They check what users give, and hold what was fitted."""
