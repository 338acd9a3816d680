"""Symbolic regression on Interaction-Transformation terms. It needs neither R nor Dask."""

from itgam.symtree.expression.functions import Function
from itgam.symtree.formula import Formula
from itgam.symtree.paper.search import PaperSettings

__all__ = ["Formula", "Function", "PaperSettings"]
