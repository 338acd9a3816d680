"""The dissertation's comparison methods behind one interface, and `compare`, which runs them."""

from itgam.comparison.backfitting import Backfitting
from itgam.comparison.backward import Backward
from itgam.comparison.catalogue import METHODS
from itgam.comparison.cosso import COSSO
from itgam.comparison.double_penalty import DoublePenalty
from itgam.comparison.forest import RandomForest
from itgam.comparison.full_gam import FullGAM
from itgam.comparison.gamboost import GAMBoost
from itgam.comparison.garrote import Garrote
from itgam.comparison.hsic_lasso import HSICLasso
from itgam.comparison.method import Method
from itgam.comparison.mrmr import MRMR
from itgam.comparison.result import Comparison
from itgam.comparison.run import compare
from itgam.comparison.shrinkage import Shrinkage
from itgam.comparison.stepwise import Stepwise
from itgam.comparison.tree import DecisionTree

__all__ = [
    "COSSO",
    "METHODS",
    "MRMR",
    "Backfitting",
    "Backward",
    "Comparison",
    "DecisionTree",
    "DoublePenalty",
    "FullGAM",
    "GAMBoost",
    "Garrote",
    "HSICLasso",
    "Method",
    "RandomForest",
    "Shrinkage",
    "Stepwise",
    "compare",
]
