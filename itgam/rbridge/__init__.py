"""The R session of a worker process. No other package imports rpy2."""
