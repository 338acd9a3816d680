"""Fits in which the rows are reduced to their cross-products before mgcv sees them. They run on a worker.

Most of a call of mgcv goes on model frames, on copies of the model matrix, and on a search for the smoothing
parameters that starts afresh at each step of Fisher scoring. Here NumPy forms the cross-products and makes a
*draft*: a start that is already at the optimum of mgcv's criterion. A draft is enough to choose the basis
sizes by. mgcv then solves the last working problem from there, and makes the tests.
"""
