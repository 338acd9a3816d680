"""The dissertation's comparison methods behind one interface, and `compare`, which runs them."""

from itgam.comparison.catalogue import METHODS
from itgam.comparison.method import Method
from itgam.comparison.methods.backfitting import Backfitting
from itgam.comparison.methods.backward import Backward
from itgam.comparison.methods.cosso import COSSO
from itgam.comparison.methods.double_penalty import DoublePenalty
from itgam.comparison.methods.forest import RandomForest
from itgam.comparison.methods.full_gam import FullGAM
from itgam.comparison.methods.gamboost import GAMBoost
from itgam.comparison.methods.garrote import Garrote
from itgam.comparison.methods.hsic_lasso import HSICLasso
from itgam.comparison.methods.mrmr import MRMR
from itgam.comparison.methods.shrinkage import Shrinkage
from itgam.comparison.methods.stepwise import Stepwise
from itgam.comparison.methods.tree import DecisionTree
from itgam.comparison.result import Comparison
from itgam.comparison.run import compare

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
