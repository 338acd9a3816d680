"""Features made of several columns: ratios, products, differences, sums, means and pairs."""
