"""A fixed sample of a test's cases, so that `make test` stays short. `make exhaustive` runs them all."""

import pytest


def sampled(cases, step, start=0):
    """The cases as parameters, with all but every `step`-th marked as exhaustive."""
    return [
        case if number % step == start else pytest.param(case, marks=pytest.mark.exhaustive)
        for number, case in enumerate(cases)
    ]
