"""Cloning and pickling of an estimator whose ``client`` is a live connection."""

from copy import copy
from typing import Any, Self

from sklearn.base import BaseEstimator

from itgam.cluster.address import address_of


def clone_sharing_client(estimator: Any) -> Any:
    """For ``__sklearn_clone__``: a clone that uses the same client, where scikit-learn would copy it."""
    return BaseEstimator.__sklearn_clone__(copy(estimator)).set_params(client=estimator.client)


def picklable_state(state: dict[str, Any]) -> dict[str, Any]:
    """For ``__getstate__``: the state with the client's address, which serves as well. It holds no key."""
    client = state.get("client")
    return state | {"client": address_of(client) if hasattr(client, "scheduler") else client}


class HasClient(BaseEstimator):
    """An estimator that is cloned and pickled by the two functions above."""

    client: Any

    def __sklearn_clone__(self) -> Self:
        return clone_sharing_client(self)

    def __getstate__(self) -> dict[str, Any]:
        return picklable_state(super().__getstate__())
