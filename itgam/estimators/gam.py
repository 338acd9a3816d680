"""One GAM on all the columns."""

from dataclasses import dataclass, replace
from typing import Any, Self

from itgam.cluster.jobs import run_all
from itgam.errors import InputError
from itgam.estimators.base import STORED, BaseGAM, Classifier, Regressor
from itgam.estimators.survival import Survival
from itgam.estimators.training import read_training
from itgam.estimators.workers import pool_of
from itgam.gam.design import Design
from itgam.gam.details import details_job, fit_in_detail
from itgam.gam.families import get_family
from itgam.schema import stored


@dataclass(repr=False, eq=False)
class _GAM(BaseGAM):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the GAM.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            Text, categories, dates and missing values are welcome.
        y : array of shape (rows,)
            Rows where it is missing are dropped, with a warning.
        sample_weight : array of shape (rows,), optional
            mgcv's prior weights. Rows with a weight of 0 are left out.

        Returns
        -------
        self
        """
        self._forget()
        training = read_training(self, X, y, sample_weight)
        design = Design(training.table, self.max_k)
        if training.table.is_adaptive:
            design = design.within_rows()
            training = replace(training, table=design.table)
        elif (count := design.first_width()) > training.table.n_rows:
            raise InputError(
                f"This GAM has more coefficients ({count}) than rows ({training.table.n_rows}). Use fewer "
                "columns, make some linear with kinds, lower max_k, or let HGHS select among them."
            )
        with pool_of(self) as pool:
            design.distribute(pool)
            job = details_job(training.table, tuple(range(len(training.table.features))))
            (details,) = run_all(pool, fit_in_detail, [job])
        self._keep(training, details, pool.dashboard_link)
        return self


@stored("GAMRegressor", *STORED)
@dataclass(repr=False, eq=False)
class GAMRegressor(Regressor, _GAM):
    """A generalised additive model with automatic basis sizes, fitted by mgcv.

    A numeric column with three or more values is a spline, one with two is linear, and text or
    categories are a factor. The fitted model is plain arrays, so it predicts and plots without R.

    Parameters
    ----------
    family : str
        ``"gaussian"`` or ``"student_t"``, with the identity link; ``"poisson"``, ``"negative_binomial"``,
        ``"gamma"`` or ``"tweedie"``, with the log; ``"binomial"``, ``"quasibinomial"`` or ``"beta"``, with
        the logit. ``"auto"`` chooses from the target, as the command does.
    basis : {"adaptive", "dissertation"}
        ``"adaptive"`` suits each term to its column: it transforms long tails, sets codes such as -999 apart,
        shrinks rare levels, and holds curves level beyond the data. Concurvity then allows for chance, and
        effects stay finite under separation. ``"dissertation"`` is mgcv's plain ``s(x)`` for every column.
    kinds : dict, optional
        ``"smooth"``, ``"linear"``, ``"factor"``, ``"increasing"``, ``"decreasing"`` or
        ``("cyclic", start, end)``, for the columns whose default is not wanted.
    groups : str or int, optional
        A column of `X` that names each row's group, such as its school. Each group gets a random intercept,
        a new one is predicted at the average, and every split of the rows keeps groups whole.
    pairs : list of (column, column), optional
        Columns that act together: a surface for two numbers, or a curve for each level of a factor.
    max_k : int
        The largest basis size. A smooth starts at 10 or fewer, and grows while its residuals call for it.
    offset, exposure : str or int, optional
        A column of `X` to add to the linear predictor, the exposure as its logarithm. It is not a feature.
    trials : str or int, optional
        A column of `X` out of which the target counts successes, for the binomial or quasibinomial family.
        ``predict`` then gives the expected successes.
    strict : bool, optional
        Whether a new level or a new gap is an error in ``predict``. Otherwise it gets the average effect,
        with a warning. By default only ``basis="dissertation"`` is strict.
    n_jobs : int
        The workers of the local cluster. -1 is one for each core.
    client : distributed.Client or str, optional
        Another Dask cluster, or its scheduler's address.
    timeout : float, optional
        Seconds after which a fit counts as hung. By default ten minutes, and more on large tables.
    verbose : bool, optional
        Whether to show progress. By default it is shown in a terminal or a notebook.

    Attributes
    ----------
    model_ : FittedGAM
    family_ : str
    terms_ : DataFrame
    deviance_, edf_ : float
    concurvity_ : Series
    left_out_ : dict
    dashboard_link_ : str or None
    n_features_in_ : int
    feature_names_in_ : ndarray
    """


@stored("GAMClassifier", *STORED)
@dataclass(repr=False, eq=False)
class GAMClassifier(Classifier, _GAM):
    """A GAM for classes. Its other parameters and attributes are those of `GAMRegressor`.

    Parameters
    ----------
    family : {"auto", "binomial", "multinomial", "ordinal"}
        By default, three or more classes are ordinal if they are an ordered pandas category, and else
        multinomial. The reference class is then the first category, or the first label in sorted order.
    positive_class : optional
        Of two classes, the one whose log odds the effects and ``predict_link`` give. By default the second.

    Attributes
    ----------
    classes_ : ndarray
        The labels in sorted order, which is that of the columns of ``predict_proba``.
    """

    family: str = "auto"


@stored("GAMSurvival", *STORED)
@dataclass(repr=False, eq=False)
class GAMSurvival(Survival, _GAM):
    """A Cox model with smooth effects. Its parameters and attributes are those of `GAMRegressor`.

    ``y`` has two columns: the time, and then 1 if it ended in the event or 0 if it is censored. It may also
    be scikit-survival's record array. Sample weights must be whole numbers, which count rows.
    """

    family: str = "cox"


def gam_for(family: str) -> _GAM:
    """The GAM estimator of a family."""
    chosen = get_family(family)
    if chosen.is_survival:
        return GAMSurvival()
    return (GAMClassifier if chosen.has_classes else GAMRegressor)(chosen.name)
