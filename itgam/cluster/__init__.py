"""Jobs on a Dask cluster. No other package imports Dask, and this one does not know what the jobs do."""
