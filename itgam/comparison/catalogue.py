"""Turn the ``methods`` argument of `itgam.compare` into labelled estimators."""

from collections.abc import Iterable, Mapping
from typing import Any

from sklearn.base import clone

from itgam.comparison.method import Method
from itgam.comparison.methods import RIVALS
from itgam.errors import InputError, unknown_name
from itgam.estimators.hghs import HGHSClassifier, HGHSRegressor
from itgam.estimators.symtree import SymTreeClassifier, SymTreeRegressor
from itgam.gam.families import get_family

BASELINE = "hghs"
SYMTREE = "symtree"
METHODS = (BASELINE, SYMTREE, *RIVALS)

_SYMTREE_COST = 3  # on the scale of `Method.relative_cost`


def estimators_for(methods: Any, family: str, seed: int, **settings: Any) -> dict[str, Any]:
    """An unfitted estimator for each row of a comparison, with HGHS first. The `settings` are for that."""

    def build(method: Any) -> Any:
        if not isinstance(method, str):
            return _own_copy(method, family)
        name = _known_name(method)
        if name == BASELINE:
            hghs = HGHSClassifier if get_family(family).has_classes else HGHSRegressor
            return hghs(random_state=seed, verbose=False, **settings)
        if name == SYMTREE:
            symtree = SymTreeClassifier if get_family(family).has_classes else SymTreeRegressor
            return symtree(verbose=False)
        return RIVALS[name](family, random_state=seed)

    labelled = {BASELINE: BASELINE} | _labelled(METHODS if methods is None else methods)
    return {label: build(method) for label, method in labelled.items()}


def relative_cost(estimator: Any) -> float:
    """`Method.relative_cost`, for any estimator."""
    if isinstance(estimator, Method):
        return estimator.relative_cost
    return _SYMTREE_COST if isinstance(estimator, SymTreeRegressor | SymTreeClassifier) else 1


def _labelled(methods: Any) -> dict[str, Any]:
    """Each method under its label. Estimators of one class are "Ridge", "Ridge 2" and so on."""
    if isinstance(methods, Mapping):
        return {str(label): method for label, method in methods.items()}
    if isinstance(methods, str) or hasattr(methods, "fit") or not isinstance(methods, Iterable):
        methods = [methods]
    labelled: dict[str, Any] = {}
    for method in methods:
        if isinstance(method, str):
            labelled[_known_name(method)] = method
            continue
        label, count = type(method).__name__, 1
        while label in labelled:
            count += 1
            label = f"{type(method).__name__} {count}"
        labelled[label] = method
    return labelled


def _known_name(name: str) -> str:
    """The entry of `METHODS` that a user means by a name such as "HSIC Lasso"."""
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
