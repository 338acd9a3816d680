"""Cloning and pickling of an estimator whose ``client`` is a live connection."""

from copy import copy
from typing import Any

from sklearn.base import BaseEstimator

from itgam.cluster.address import address_of


def clone_sharing_client(estimator: Any) -> Any:
    """A ``__sklearn_clone__`` whose clone uses the same client, where scikit-learn would copy it."""
    return BaseEstimator.__sklearn_clone__(copy(estimator)).set_params(client=estimator.client)


def picklable_state(estimator: Any) -> dict[str, Any]:
    """A ``__getstate__`` that keeps the client's address, which serves as well. It holds no key."""
    state, client = BaseEstimator.__getstate__(estimator), estimator.client
    return state | {"client": address_of(client) if hasattr(client, "scheduler") else client}
