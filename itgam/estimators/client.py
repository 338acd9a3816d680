"""Cloning and pickling of an estimator whose ``client`` is a live connection."""

from copy import copy
from typing import Any, Self

from sklearn.base import BaseEstimator


class HasClient(BaseEstimator):
    """Clones share the client. A pickle keeps its scheduler's address, which serves as well."""

    client: Any

    def __sklearn_clone__(self) -> Self:
        return BaseEstimator.__sklearn_clone__(copy(self)).set_params(client=self.client)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if hasattr(self.client, "scheduler"):
            state["client"] = getattr(self.client.scheduler, "address", None)
        return state
