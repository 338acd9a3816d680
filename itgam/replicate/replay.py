"""A simulation of the scheduler: how long recorded fits would take on any number of workers."""

import heapq
from collections.abc import Iterable

import pandas as pd

#: ``in_turn`` is the dissertation's: one population at a time, with a wait for its last fit.
#: ``side_by_side`` is itgam's: the restarts share each wait, and the fits forecast to be longest go first.
#: ``no_wait`` is an ideal that equation 2 does not allow: no generation waits for the one before.
POLICIES = ("in_turn", "side_by_side", "no_wait")


def makespan(seconds: Iterable[float], workers: int) -> float:
    """The time until the last task ends, when each goes in turn to the first worker that is free."""
    free_at = [0.0] * workers
    for task in seconds:
        heapq.heapreplace(free_at, free_at[0] + task)
    return max(free_at)


def replay(record: pd.DataFrame, workers: int, policy: str) -> float:
    """The seconds spent on the fits of a `credit_search.recorded` run, under one of `POLICIES`."""
    if policy == "in_turn":
        populations = record.groupby(["restart", "generation"])["seconds"]
        return sum(makespan(seconds, workers) for _, seconds in populations)
    longest_first = record.sort_values("forecast", ascending=False, kind="stable")
    if policy == "side_by_side":
        generations = longest_first.groupby("generation")["seconds"]
        return sum(makespan(seconds, workers) for _, seconds in generations)
    return makespan(longest_first["seconds"], workers)


def amdahl(serial: float, speed_up: float) -> float:
    """The speed-up of a whole run, when all but its `serial` share is sped up by `speed_up`."""
    return 1 / (serial + (1 - serial) / speed_up)
