"""The rivals of HGHS, a file each. The imports below are the only list of them.

Their order is that of the rows in a comparison's table.
"""

# isort: skip_file
from itgam.comparison.method import Method

from itgam.comparison.methods.full_gam import FullGAM as FullGAM
from itgam.comparison.methods.double_penalty import DoublePenalty as DoublePenalty
from itgam.comparison.methods.shrinkage import Shrinkage as Shrinkage
from itgam.comparison.methods.stepwise import Stepwise as Stepwise
from itgam.comparison.methods.backward import Backward as Backward
from itgam.comparison.methods.garrote import Garrote as Garrote
from itgam.comparison.methods.cosso import COSSO as COSSO
from itgam.comparison.methods.gamboost import GAMBoost as GAMBoost
from itgam.comparison.methods.backfitting import Backfitting as Backfitting
from itgam.comparison.methods.mrmr import MRMR as MRMR
from itgam.comparison.methods.hsic_lasso import HSICLasso as HSICLasso
from itgam.comparison.methods.tree import DecisionTree as DecisionTree
from itgam.comparison.methods.forest import RandomForest as RandomForest

#: Each class imported above, under the name by which `itgam.compare` and the command know it.
RIVALS: dict[str, type[Method]] = {
    imported.name: imported
    for imported in globals().values()
    if isinstance(imported, type) and issubclass(imported, Method) and imported is not Method
}

__all__ = [rival.__name__ for rival in RIVALS.values()]
