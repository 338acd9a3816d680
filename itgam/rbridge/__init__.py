"""R and the Dask cluster that it runs in. No other package imports rpy2 or distributed."""
