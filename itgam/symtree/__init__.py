"""Symbolic regression on Interaction-Transformation terms. It needs neither R nor Dask."""

from itgam.symtree.estimator import SymTreeRegressor
from itgam.symtree.formula import Formula
from itgam.symtree.functions import Function
from itgam.symtree.paper import PaperSettings

__all__ = ["Formula", "Function", "PaperSettings", "SymTreeRegressor"]
