"""Credit: what more cores buy (K5). Measured on the cores at hand, and simulated beyond them."""

from dataclasses import replace
from time import perf_counter

import numpy as np
import pandas as pd

from itgam.cluster.jobs import run_all
from itgam.gam.design import Design
from itgam.gam.fitting import Fit, fit_job, fit_subset
from itgam.gam.table import Subset
from itgam.rbridge.threads import threads
from itgam.replicate import credit_search, kovacs, plots
from itgam.replicate.replay import POLICIES, amdahl, replay
from itgam.replicate.result import Exhibit, Result
from itgam.replicate.searches import open_scorer
from itgam.replicate.study import Study
from itgam.replicate.verdicts import UNCLEAR, Claim, verdict
from itgam.report.page import Picture
from itgam.selection.search.harmony import Harmony

_WORKERS = (4, 8, 12, 16, 32, 64)
# The share of Amdahl's limit that counts as reaching it. The dissertation takes 0.95 as met and 0.76 as not.
_NEAR = 0.9
_REPLAY_ERROR = 0.15  # how far a replay may be from a measured run, and still be called close


def run(study: Study) -> Result:
    """Section 3.6 of the dissertation."""
    record, n = credit_search.published_run(study, 0), study.workers
    small = study.size(
        Harmony(max(10, 2 * n), generations=2, restarts=2), Harmony(2, generations=1, restarts=2)
    )
    many = study.part("scaling on all workers", lambda: _timed(study, small))
    one = study.part("scaling on one worker", lambda: _timed(replace(study, n_jobs=1), small))
    first = one[one["generation"] == 0]
    on_bam, on_blas = study.part("scaling on threads", lambda: _on_threads(study, first))["seconds"]
    threaded = min(on_bam, on_blas)
    side_by_side = many.loc[many["generation"] == 0, "clock"].max()
    in_turn = first["clock"].max()
    alone, together = one["clock"].max(), many["clock"].max()
    serial = max(0.0, 1 - one["seconds"].sum() / alone)

    measured = pd.DataFrame(
        [
            (f"{len(first)} fits, one at a time with bam(nthreads={n})", in_turn, on_bam),
            (f"{len(first)} fits, one at a time with {n} BLAS threads", in_turn, on_blas),
            (f"{len(first)} fits, side by side on {n} workers", in_turn, side_by_side),
            (f"a search of {len(one)} fits, on {n} workers", alone, together),
        ],
        columns=["work", "seconds_on_one_core", "seconds"],
    )
    measured["speed_up"] = measured["seconds_on_one_core"] / measured["seconds"]
    measured["amdahl_limit"] = amdahl(serial, n)
    checks = pd.DataFrame(
        [
            (
                "the small search, from its times on one worker",
                serial * alone + replay(one, n, "side_by_side"),
                together,
            ),
            (
                "the published search, from its own times",
                replay(record, n, "side_by_side"),
                record["clock"].max(),
            ),
        ],
        columns=["run", "replayed_seconds", "measured_seconds"],
    ).dropna()
    checks["error"] = checks["replayed_seconds"] / checks["measured_seconds"] - 1
    simulated = speed_ups(record, serial)
    seconds = record["seconds"]
    times = seconds.quantile([0.5, 0.9, 0.99, 1]).set_axis(["median", "90%", "99%", "longest"])

    def against_amdahl(claim: str, workers: int, is_met: bool) -> Claim:
        ours, limit, theirs, their_limit = simulated.loc[
            workers, ["in_turn", "amdahl", "published", "published_amdahl"]
        ]
        holds = (ours >= _NEAR * limit) == is_met
        return Claim(
            claim, f"{theirs:.2f} of {their_limit:.2f}", f"{ours:.2f} of {limit:.2f}", verdict(holds)
        )

    claims = [
        Claim(
            "K5: fits side by side beat one fit on several threads",
            "stated, with no figure",
            f"{side_by_side:.1f} s against {threaded:.1f} s",
            verdict(side_by_side < threaded) if n > 1 else UNCLEAR,
        ),
        Claim(
            "Fit times are skewed to the right (skewness above 1)",
            "one huge outlier in 100",
            f"skewness {seconds.skew():.1f}; longest {seconds.max() / seconds.median():.1f} times the median",
            verdict(seconds.skew() > 1),
        ),
        against_amdahl(f"K5, simulated: 4 cores reach {_NEAR:.0%} of Amdahl's limit", 4, True),
        against_amdahl("K5, simulated: 16 cores do not, because each generation waits", 16, False),
    ]
    is_close = (checks["error"].abs() <= _REPLAY_ERROR).all()
    exhibits = {
        "scaling-measured": Exhibit(
            f"Measured once each, without the start of the workers. On one worker, {serial:.1%} of the "
            "search is spent outside its fits, and that share gives Amdahl's limit. Threads spin while they "
            "wait, so on a busy machine they come out far slower.",
            measured,
        ),
        "scaling-times": Exhibit(
            f"Seconds for each of the {len(record):,} fits of one published search.",
            pd.DataFrame([times]),
            Picture.of(plots.plot_fit_times(seconds), "The distribution of fit times"),
        ),
        "scaling-simulated": Exhibit(
            'Simulation: the speed-up when those times are replayed. "in turn" waits for each population, as '
            'the dissertation does. "side by side" advances the restarts together, as itgam does. '
            '"no wait" is an ideal with no generations. The last two columns are the published figures, '
            "whose limit comes from another serial share.",
            simulated,
            Picture.of(plots.plot_speed_up(simulated), "Simulated speed-up against workers"),
        ),
        "scaling-check": Exhibit(
            f"The replay against runs measured on {n} workers: it is {'' if is_close else 'not '}within "
            f"{_REPLAY_ERROR:.0%}. It takes no account of workers that slow one another.",
            checks,
        ),
    }
    return Result("Scaling (K5)", claims, exhibits)


def speed_ups(record: pd.DataFrame, serial: float) -> pd.DataFrame:
    """The simulated speed-up of a recorded run under each policy, beside the published one."""
    total = record["seconds"].sum()
    rows = [
        [amdahl(serial, total / replay(record, workers, policy)) for policy in POLICIES]
        + [amdahl(serial, workers), *kovacs.SPEED_UP.get(workers, (np.nan, np.nan))]
        for workers in _WORKERS
    ]
    return pd.DataFrame(
        rows, pd.Index(_WORKERS, name="workers"), [*POLICIES, "amdahl", "published", "published_amdahl"]
    )


def _timed(study: Study, harmony: Harmony) -> pd.DataFrame:
    with open_scorer(study, *credit_search.sampled(study)[:2]) as scorer:
        return credit_search.recorded(scorer, harmony, study.seed)


def _on_threads(study: Study, record: pd.DataFrame) -> pd.DataFrame:
    with open_scorer(replace(study, n_jobs=1), *credit_search.sampled(study)[:2]) as scorer:
        fitter = scorer.fitter
        _ = fitter.screen  # first use builds the worker's bases, which no run should time
        seconds = []
        # Each kind is tried alone: together, their idle threads spin on each other's cores.
        for counts in (study.workers, 1), (1, study.workers):
            jobs = [fit_job(fitter.table, tuple(subset.tolist()), *counts) for subset in record["subset"]]
            started = perf_counter()
            run_all(fitter.pool, _fit_on_threads, jobs)
            seconds.append(perf_counter() - started)
        return pd.DataFrame({"seconds": seconds})


def _fit_on_threads(design: Design, subset: Subset, bam: int, blas: int) -> Fit:
    with threads(bam, blas):
        return fit_subset(design, subset)
