"""Which table each kind of plot is drawn from."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from itgam import plots
from itgam.checks import check_choice
from itgam.data.columns import date_names
from itgam.data.frames import prediction_frame
from itgam.errors import InputError
from itgam.gam import diagnostics
from itgam.gam.contrasts import by_importance
from itgam.gam.evaluation import prediction_table, survival_curves
from itgam.gam.families.links import IDENTITY
from itgam.gam.model import FittedGAM, FittedTerm
from itgam.gam.tables import density_table, effect_table
from itgam.plots.classes import plot_class_calibration, plot_confusion
from itgam.plots.survival import plot_survival

_POINTS = 200
_MOST_GROUPED = 9  # features, in the plot of actual against expected


class Check(NamedTuple):
    """A plot that is drawn from a table of predictions, with its exposures, and from the rows behind it."""

    draw: Callable[[pd.DataFrame, pd.DataFrame], Figure]
    caption: str
    is_reported: bool = True


def draw(estimator: Any, kind: str, X: Any, y: Any) -> Figure:
    """See `itgam.GAMRegressor.plot`."""
    model, checks = estimator.model_, checks_of(estimator.model_)
    kinds = ["effects", *["ratios"] * bool(model.response.family.ratio_name), "concurvity"]
    check_choice("kind of plot", kind, [*kinds, *["search"] * hasattr(estimator, "selection_"), *checks])
    if kind == "concurvity":
        return plots.plot_concurvity(estimator.pairwise_concurvity(), estimator.concurvity()["worst"])
    if kind == "search":
        return plots.plot_search(estimator.history_, estimator.best_score_)
    if kind == "ratios":
        return next(draw_effects(model, [None], from_reference=True))
    if kind == "effects" and (X is None or not model.response.family.has_mean):
        return next(draw_effects(model, [None]))
    if X is None:
        raise InputError(f"plot({kind!r}) needs rows to check the model on. Pass X and y.")
    frame = prediction_frame(estimator, X)
    table = prediction_table(model, frame, y)
    frame = frame.iloc[table["position"]]
    if kind == "effects":
        return next(draw_effects(model, [None], residuals=diagnostics.partial_residuals(table, frame, model)))
    return checks[kind].draw(diagnostics.with_exposure(table, model.response, frame), frame)


def draw_effects(
    model: FittedGAM,
    features: Sequence[str | None],
    from_reference: bool = False,
    residuals: pd.DataFrame | None = None,
) -> Iterator[Figure]:
    """A figure for each feature, or for None one of them all. From a reference, it shows any ratios."""
    response, dates = model.response, date_names(model.columns)
    effects, density = effect_table(model, _POINTS, from_reference), density_table(model)
    ratio_name = response.family.ratio_name if from_reference else ""
    for name in features:
        yield plots.plot_effects(
            effects,
            None,
            response.scale_name,
            dates,
            name,
            density=density,
            residuals=residuals,
            ratio=ratio_name,
        )


def checks_of(model: FittedGAM) -> dict[str, Check]:
    """The checks that suit a model's family, by the kind of plot."""
    response, family = model.response, model.response.family
    if hazard := model.hazard:
        caption = "Observed and predicted survival, by predicted risk"
        return {
            "survival": Check(lambda t, _: plot_survival(survival_curves(t, hazard), response.name), caption)
        }
    if not family.has_mean:
        return {
            "calibration": Check(lambda t, _: plot_class_calibration(t, response.classes), "Calibration"),
            "predictions": Check(lambda t, _: plot_confusion(t, response.classes), "The likeliest classes"),
        }
    terms = {term.name: term for term in model.terms}
    leading = [terms[name] for name in by_importance(model).index[:_MOST_GROUPED]]
    return mean_checks(diagnostics.Spread(response, model.scale, model.shape), leading)


def mean_checks(model: diagnostics.Spread, terms: list[FittedTerm]) -> dict[str, Check]:
    """Those of a model with one expected value for each row. The rows are grouped by each of the `terms`."""
    response, family = model.response, model.response.family
    what = f"Share with {response.title}" if response.classes else f"Mean {response.title}"
    what = f"{response.name} per unit of {response.exposure.name}" if response.exposure else what

    def by_feature(table: pd.DataFrame, frame: pd.DataFrame) -> Figure:
        return plots.plot_by_feature(diagnostics.by_feature(spread(table), frame, terms), what)

    def spread(table: pd.DataFrame) -> pd.DataFrame:
        return diagnostics.with_variance(table, model)

    lift = Check(lambda t, _: plots.plot_lift(t), "Lift")
    features = Check(by_feature, "Actual against expected, by feature", bool(terms))
    if family.has_classes:
        calibration = Check(lambda t, _: plots.plot_calibration(t), "Calibration")
        return {
            "roc": Check(lambda t, _: plots.plot_roc(t), "ROC curve"),
            "calibration": calibration,
            "predictions": calibration._replace(is_reported=False),
            "lift": lift._replace(is_reported=False),
            "features": features,
            "residuals": Check(
                lambda t, _: plots.plot_residuals(t, is_binary=True),
                "Averaged in groups, about 95% of the held-out residuals should lie in the band.",
            ),
        }
    is_plain = family.link is IDENTITY
    return {
        "predictions": Check(lambda t, _: plots.plot_predictions(t), "Observed against predicted", is_plain),
        "deciles": Check(
            lambda t, _: plots.plot_deciles(spread(t), what), "Actual against expected, by decile"
        ),
        **({} if is_plain else {"lift": lift}),
        "features": features,
        "residuals": Check(
            lambda t, _: plots.plot_residuals(
                diagnostics.with_quantile_residuals(t, model), is_quantile=True
            ),
            "If the family is right, the quantile residuals of the held-out rows are standard normal.",
        ),
    }
