"""The Dask cluster that fits run on. No other package imports distributed."""
