"""The reports of a selection and of a formula."""

import platform
from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from typing import Any

import pandas as pd
from sklearn.base import is_classifier

from itgam import __version__, plots
from itgam.data.columns import date_names
from itgam.estimators import symtree_summary
from itgam.estimators.holdout import HeldOut
from itgam.estimators.target_figures import own_checks
from itgam.gam.evaluation import with_residuals
from itgam.gam.tables import rug_table
from itgam.gam.wording import model_fit, model_title
from itgam.hybrid.gam_formula import GAMFormula
from itgam.metrics import LABELS
from itgam.records.writing import LOCAL_SETTINGS
from itgam.report.page import Code, Element, Picture, render


def gam_report(
    model: Any,
    held_out: HeldOut | None,
    formula: GAMFormula | None,
    notes: list[str],
    run: Mapping[str, object],
) -> str:
    """The page for a fitted GAM estimator. `notes` are remarks on the data, and `run` names its inputs."""
    gam, summary, names = model.model_, model.summary(), list(model.terms_.index)
    is_selection = hasattr(model, "selection_")
    effects, rug = model.effects(), rug_table(gam)
    pictures = [
        Picture.of(
            plots.plot_effects(effects, rug, gam.response.scale_name, date_names(gam.columns), name),
            f"The effect of {name}",
        )
        for name in names
    ]
    performance = _performance(held_out)
    checks: list[Element] = [*dict.fromkeys(summary.notes + notes)]
    if held_out is not None and held_out.is_twin and is_selection:
        same = held_out.model.selected_features_ == names
        chosen = ", ".join(held_out.model.selected_features_) or "no feature"
        performance.insert(1, f"That search chose {'the same features' if same else chosen}.")
    if gam.hazard and names:
        checks += [
            "A low p says that an effect grows with time (z above 0) or fades, against proportional hazards.",
            model.proportional_hazards(),
        ]
    if held_out is not None and gam.response.family.has_mean:
        residuals = with_residuals(held_out.table, gam.response, held_out.model.model_.shape)
        checks.append(
            [
                Picture.of(
                    plots.plot_residuals(residuals, is_classifier(model)), "Residuals of the held-out rows"
                )
            ]
        )
    if len(names) > 1:
        checks += [
            "Concurvity is the share of a feature's effect that others could mimic, from 0 to 1.",
            [Picture.of(model.plot("concurvity"), "Concurvity")],
        ]
    if len(basis := model.basis_check().rename(columns={"p_value": "p"})):
        checks += [
            "A curve is flexible enough unless its p here is low and its edf is near k − 1.",
            basis,
        ]
    answer = (
        f"{gam.response.name} is best explained by {', '.join(names)}."
        if names
        else "No feature was selected."
    )
    return render(
        f"What explains {gam.response.name}",
        {
            "Answer": [
                answer,
                *(model.selection_.findings(len(names)) if is_selection else []),
                model_fit(gam),
                *_headline_score(held_out),
                summary.table,
            ],
            "Effects": [
                f"Each shows how {gam.response.scale_name} differs from its average, with the other features "
                "held fixed. Bands and bars are 95% intervals, and the ticks show where the data lie."
                * bool(names),
                pictures,
            ],
            "As a formula": _as_formula(formula) if formula else [],
            "Why the other columns were left out": [_left_out(model)] if is_selection else [],
            "Performance on held-out rows": performance,
            "Checks": checks,
            "Settings and versions": [model_title(gam), _settings(model, {**run, **gam.versions})],
        },
    )


def formula_report(model: Any, held_out: HeldOut | None, notes: list[str], run: Mapping[str, object]) -> str:
    """The page for a fitted `SymTreeRegressor` or `SymTreeClassifier`."""
    performance = _performance(held_out)
    checks = list[Element](dict.fromkeys(symtree_summary.notes(model) + notes))
    if held_out is not None:
        if held_out.is_twin:
            performance[1:1] = ["That search found:", Code(repr(held_out.model.formula_))]
        table = held_out.table.assign(residual=held_out.table["observed"] - held_out.table["predicted"])
        figure = plots.plot_residuals(table, is_classifier(model))
        checks.append([Picture.of(figure, "Residuals of the held-out rows")])
    terms: list[Element] = [symtree_summary.terms_as_shown(model)]
    if model.constants_ is not None:
        terms += ["The constants and their units:", model.constants_]
    terms += [
        "In full precision, and as LaTeX:",
        Code(model.text()),
        Code(model.latex(digits=model.formula_.digits)),
    ]
    guesses: list[Element] = []
    if model.guesses_ is not None:
        found = model.equations_.query("chosen")["score"].item()
        guesses = [
            f"A lower score is better. The formula above has {found:.1f}.",
            model.guesses_,
            model.guess_constants_,
        ]
    return render(
        f"A formula for {model.target_name_}",
        {
            "Answer": [
                Code(symtree_summary.equation(model)),
                *symtree_summary.judgements(model),
                *_headline_score(held_out),
            ],
            "Terms": terms,
            "Your formulas": guesses,
            "Shorter and longer formulas": [
                "The chosen one has the best balance of error and length.",
                model.equations_.drop(columns="score"),
                [Picture.of(model.plot(), "Error against the number of terms")],
            ],
            "Performance on held-out rows": performance,
            "Checks": checks,
            "Settings and versions": [_settings(model, run)],
        },
    )


def _left_out(model: Any) -> pd.DataFrame:
    why = model.explain().drop(index=model.selected_features_)
    swaps = [
        ""
        if pd.isna(row.stands_in_for)
        else f" It could stand in for {row.stands_in_for}, for {row.swap_cost:.2g} less score."
        for row in why.itertuples()
    ]
    return why[[]].assign(reason=[reason + swap for reason, swap in zip(why["reason"], swaps, strict=True)])


def _headline_score(held_out: HeldOut | None) -> list[Element]:
    return [held_out.headline] if held_out else []


def _performance(held_out: HeldOut | None) -> list[Element]:
    if held_out is None:
        return ["No rows could be held out, so the performance on new rows is unknown."]
    pictures: list[tuple[Any, str]] = [(plots.plot_predictions, "Observed against predicted")]
    if is_classifier(held_out.model):
        pictures = [(plots.plot_roc, "ROC curve"), (plots.plot_calibration, "Calibration")]
    if (gam := getattr(held_out.model, "model_", None)) and (own := own_checks(gam)):
        pictures = [(partial(check.draw, gam), check.caption) for check in own.values()]
    metrics = pd.DataFrame(
        [(LABELS[name], value) for name, value in held_out.metrics.items()], columns=["metric", "value"]
    )
    return [
        str(held_out),
        metrics.dropna(),
        [Picture.of(plot(held_out.table), caption) for plot, caption in pictures],
    ]


def _as_formula(formula: GAMFormula) -> list[Element]:
    summary = formula.summary()
    pictures = [
        Picture.of(
            plots.plot_effects(
                formula.curves_, None, formula.response.scale_name, date_names(formula.columns), name
            ),
            f"The formula for {name}",
        )
        for name in formula.curves_.loc[formula.curves_["x"].notna(), "feature"].unique()
    ]
    legend = "The distance from the GAM's curve is in half-widths of its 95% band."
    return [Code(formula.equation()), *summary.notes, legend, summary.table, pictures]


def _settings(model: Any, run: Mapping[str, object]) -> pd.DataFrame:
    # Addresses and paths are left out, because a report gets passed around.
    settings = {k: v for k, v in model.get_params().items() if v is not None and k not in LOCAL_SETTINGS}
    versions = {"itgam": __version__, "Python": platform.python_version()}
    versions |= {name: version(name) for name in ("numpy", "scipy", "pandas", "scikit-learn")}
    rows = [
        (name, str(value))
        for name, value in {**settings, **run, **versions}.items()
        if value not in (None, [])
    ]
    return pd.DataFrame(rows, columns=["setting", "value"])
