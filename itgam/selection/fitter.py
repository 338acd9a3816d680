"""The work that a search sends to the cluster. Nothing is sent twice."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace

from itgam.cluster.jobs import Job, Lost, Pool, run_all
from itgam.errors import FitError
from itgam.gam.design import Design
from itgam.gam.details import Details, details_job, fit_in_detail
from itgam.gam.fitting import Fit, fit_job, fit_subset
from itgam.gam.table import Subset, Table
from itgam.selection.checkpoint import Checkpoint
from itgam.selection.contenders import Bar, fit_contender, fit_for_score
from itgam.selection.outgrowing import outgrown_sizes
from itgam.selection.quadratic import Quadratic, linearise
from itgam.selection.screen import BasisScreen, ProbeScreen, Screen

# In seconds. Each guess is a task of its own, and a shorter one costs Dask more than it saves.
_WORTH_A_GUESS = 0.015


class Fitter:
    """Fits of subsets of one table. They do not depend on the rules, so many searches can share them.

    Parameters
    ----------
    design : Design
    pool : Pool
    checkpoint : Checkpoint, optional
    on_fit : callable, optional
        Called after each new fit.
    fits : dict, optional
        Fits made earlier. New ones are added to it.
    """

    def __init__(
        self,
        design: Design,
        pool: Pool,
        checkpoint: Checkpoint | None = None,
        on_fit: Callable[[], object] = lambda: None,
        fits: dict[Subset, Fit] | None = None,
    ) -> None:
        self.pool = pool
        self.fits = {} if fits is None else fits
        self.n_fits = 0
        self._checkpoint, self._on_fit = checkpoint, on_fit
        self._use(design)
        (self.null,) = self.fit([()])
        if self.null.failure:
            raise FitError(f"mgcv could not fit even the intercept: {self.null.failure}")

    def branch(self) -> "Fitter":
        """A fitter that knows all that this one does, and whose further fits this one will not have."""
        branch = copy(self)
        branch.fits, branch._checkpoint = dict(self.fits), None
        return branch

    def extend(self, table: Table) -> None:
        """Go on with other features on the same rows. Those in common keep their order and their fits."""
        places = {feature.name: j for j, feature in enumerate(table.features)}
        moved = {
            j: places[feature.name] for j, feature in enumerate(self.table.features) if feature.name in places
        }
        shared = [fit for fit in self.fits.values() if moved.keys() >= set(fit.subset)]
        fits = (replace(fit, subset=tuple(moved[j] for j in fit.subset)) for fit in shared)
        self.fits = {fit.subset: fit for fit in fits}
        bases = {(moved[j], k): basis for (j, k), basis in self.design.bases.items() if j in moved}
        self._use(Design(table, self.design.max_k, bases=bases))

    def _use(self, design: Design) -> None:
        self.design, self.table = design, design.table
        self.first_sizes = tuple(design.first_k(j) for j in range(len(self.table.features)))
        self._problems: dict[tuple[Subset, tuple[int, ...]], Quadratic] = {}
        self._outgrowing: dict[Subset, dict[int, int]] = {}
        self._screen: Screen | None = None
        probes = design.probes  # made before the design is sent, so that no worker makes them again
        design.distribute(self.pool)
        if not probes:
            self.pool.anticipate(linearise, [self._gram_job(None, self.first_sizes)])

    def fit(self, subsets: Iterable[Subset]) -> list[Fit]:
        """The fits of these subsets. Those that are new are made side by side."""
        subsets = list(subsets)
        self._make(subsets, fit_subset)
        return [self.fits[subset] for subset in subsets]

    def fit_contenders(self, subsets: list[Subset], bar: Bar) -> None:
        """Fit those of the subsets that reach a score. The others are left without a fit."""
        self._make(subsets, fit_contender, bar)

    def score_only(self, sizes: dict[int, int], criterion: str) -> Fit:
        """Enough of the fit of some features, at these basis sizes, to score it by. It is not kept."""
        subset = tuple(sizes)
        job = fit_job(self.table, subset, sizes, criterion, task="score")
        ((_, fit),) = self.pool.run(fit_for_score, [job])
        return Fit(subset, failure=fit.reason) if isinstance(fit, Lost) else fit

    def _make(self, subsets: list[Subset], function: Callable[..., Fit | None], *args: object) -> None:
        new = [subset for subset in dict.fromkeys(subsets) if subset not in self.fits]
        made = {s: fit for s in new if (fit := self._saved(s))}
        wanted = [subset for subset in new if subset not in made]
        for position, fit in self.pool.run(function, [fit_job(self.table, s, *args) for s in wanted]):
            self._on_fit()
            if fit is None:
                continue
            if isinstance(fit, Lost):
                fit = Fit(wanted[position], failure=fit.reason)
            elif self._checkpoint:
                self._checkpoint.put(self.table, fit)
            made[fit.subset] = fit
            self.n_fits += 1
        self.fits.update({s: made[s] for s in new if s in made})  # in an order that timing cannot change

    def anticipate(self, subsets: Iterable[Subset]) -> None:
        """Let idle workers begin fits that will probably be asked for."""
        new = (s for s in subsets if s not in self.fits and not self._saved(s))
        jobs = (fit_job(self.table, subset) for subset in new)
        self.pool.anticipate(fit_subset, [job for job in jobs if job.seconds > _WORTH_A_GUESS])

    def details(self, fits: Iterable[Fit]) -> list[Details]:
        """These fits with all that a finished model needs."""
        return run_all(self.pool, fit_in_detail, [self._details_job(fit) for fit in fits])

    def anticipate_details(self, fit: Fit) -> None:
        if not fit.failure:
            self.pool.anticipate(fit_in_detail, [self._details_job(fit)])

    @property
    def screen(self) -> Screen:
        if self._screen is None:
            # Every search starts from the null model, so its problem is made at the same time.
            self.pool.anticipate(outgrown_sizes, [_pattern_job(self.null)])
            self._screen = self._new_screen()
        return self._screen

    def outgrowing(self, reference: Fit) -> dict[int, int]:
        """The features that would need a larger basis to improve on a fit, with its size."""
        if reference.subset not in self._outgrowing:
            job = _pattern_job(reference)
            (self._outgrowing[reference.subset],) = run_all(self.pool, outgrown_sizes, [job])
        return self._outgrowing[reference.subset]

    def problem(self, reference: Fit, sizes: dict[int, int]) -> Quadratic:
        """The least-squares problem around a fit, at the first basis sizes except for those given."""
        all_sizes = tuple(sizes.get(j, k) for j, k in enumerate(self.first_sizes))
        if self.table.family.is_least_squares:  # the problem is then the same around every fit
            reference = self.null
        key = reference.subset, all_sizes
        if key not in self._problems:
            (problem,) = run_all(self.pool, linearise, [self._gram_job(reference, all_sizes)])
            self._problems = dict(list(self._problems.items())[-3:]) | {key: problem}
        return self._problems[key]

    def _new_screen(self) -> Screen:
        bases = [self.design.basis(j, k) for j, k in enumerate(self.first_sizes)]
        exempt = tuple(j for j, feature in enumerate(self.table.features) if feature.is_exempt)
        if self.design.probes:
            return ProbeScreen(self.design.probes, [basis.width for basis in bases], exempt)
        jobs = [self._gram_job(reference, self.first_sizes) for reference in (None, self.null)]
        unweighted, self._problems[(), self.first_sizes] = run_all(self.pool, linearise, jobs)
        return BasisScreen(unweighted, [basis.own_width for basis in bases], exempt)

    def _saved(self, subset: Subset) -> Fit | None:
        return self._checkpoint.get(self.table, subset) if self._checkpoint else None

    def _gram_job(self, reference: Fit | None, sizes: tuple[int, ...]) -> Job:
        return Job("Gram matrix", (reference, sizes), 0.1 + 1e-10 * self.table.n_rows * sum(sizes) ** 2)

    def _details_job(self, fit: Fit) -> Job:
        return details_job(self.table, fit.subset, fit.sizes, self.null)


def _pattern_job(reference: Fit) -> Job:
    return Job("residual patterns", (reference,), 0.1)
