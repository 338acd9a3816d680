"""The methods by name."""

from collections.abc import Iterable, Mapping
from typing import Any

from sklearn.base import clone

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
from itgam.errors import InputError, unknown_name
from itgam.estimators.hghs import HGHSClassifier, HGHSRegressor
from itgam.estimators.symtree import SymTreeRegressor

BASELINE = "hghs"
RIVALS: dict[str, type[Method]] = {
    "full_gam": FullGAM,
    "double_penalty": DoublePenalty,
    "shrinkage": Shrinkage,
    "stepwise": Stepwise,
    "backward": Backward,
    "garrote": Garrote,
    "cosso": COSSO,
    "gamboost": GAMBoost,
    "backfitting": Backfitting,
    "mrmr": MRMR,
    "hsic_lasso": HSICLasso,
    "tree": DecisionTree,
    "forest": RandomForest,
}
METHODS = (BASELINE, "symtree", *RIVALS)


def estimators_for(methods: Any, family: str, max_concurvity: float, seed: int) -> dict[str, Any]:
    """An unfitted estimator for each row of a comparison, with HGHS first."""

    def build(method: Any) -> Any:
        if not isinstance(method, str):
            return _own_copy(method, family)
        name = _spelled(method)
        if name == BASELINE:
            hghs = HGHSClassifier if family == "binomial" else HGHSRegressor
            return hghs(max_concurvity=max_concurvity, random_state=seed, verbose=False)
        return (
            SymTreeRegressor(verbose=False) if name == "symtree" else RIVALS[name](family, random_state=seed)
        )

    labelled = {BASELINE: BASELINE} | _labelled(METHODS if methods is None else methods)
    return {label: build(method) for label, method in labelled.items()}


def _labelled(methods: Any) -> dict[str, Any]:
    if isinstance(methods, Mapping):
        return {str(label): method for label, method in methods.items()}
    labelled: dict[str, Any] = {}
    is_one = isinstance(methods, str) or hasattr(methods, "fit") or not isinstance(methods, Iterable)
    for method in [methods] if is_one else methods:
        if isinstance(method, str):
            labelled[_spelled(method)] = method
            continue
        label, count = type(method).__name__, 1
        while label in labelled:
            label = f"{type(method).__name__} {(count := count + 1)}"
        labelled[label] = method
    return labelled


def _spelled(name: str) -> str:
    key = name.strip().lower().replace("-", "_").replace(" ", "_")
    if key not in METHODS:
        raise unknown_name("method", name, METHODS)
    return key


def _own_copy(estimator: Any, family: str) -> Any:
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise InputError(
            f"{estimator!r} is not a method. Give a name such as 'cosso', or an estimator such as Ridge()."
        )
    own = clone(estimator, safe=False)
    return own.set_params(family=family) if isinstance(own, Method) else own
