"""The report of a GAM, selected or not."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from itgam import plots
from itgam.data.columns import date_names
from itgam.estimators.figures import draw_effects
from itgam.estimators.holdout import HeldOut
from itgam.gam.contrasts import BASE
from itgam.gam.wording import model_fit, model_title, model_warnings, readable_contrasts
from itgam.hybrid.gam_formula import GAMFormula
from itgam.report.answer import doubts, main_effects, opening
from itgam.report.page import Alert, Card, Code, Element, Picture, render
from itgam.report.performance import performance, residual_checks
from itgam.report.settings import settings_table

_MOST_ROWS = 40  # of one feature's table
_MOST_PICTURED = 30  # features, each of which takes a tenth of a second or more to draw


def gam_report(
    model: Any,
    held_out: HeldOut | None,
    scores: pd.DataFrame | None,
    formula: GAMFormula | None,
    notes: list[str],
    run: Mapping[str, object],
) -> str:
    """The page for a fitted GAM estimator.

    `scores` are from `itgam.estimators.performance.side_by_side`. `notes` are remarks on the data, and `run`
    names its inputs.
    """
    gam, is_selection = model.model_, hasattr(model, "selection_")
    contrasts, warnings = readable_contrasts(gam), model_warnings(gam)
    alerts = warnings + doubts(model, held_out, scores)
    terms = model.terms_.drop(columns="k").join(model.importance_).loc[model.importance_.index]
    return render(
        f"What explains {gam.response.name}",
        {
            "Answer": [
                opening(model),
                f"{model_fit(gam)} {held_out.headline if held_out else ''}",
                *main_effects(gam, contrasts),
                *(model.selection_.reasons() if is_selection else []),
                Alert("Before you rely on it", alerts),
                terms,
                "Importance is the mean size of a feature's effect. The edf is 1 for an effect that is "
                "straight in its plot, and more for a curve." * bool(len(terms)),
            ],
            "Effects": _effects(model, contrasts),
            "As a formula": _as_formula(formula) if formula else [],
            "Why the other columns were left out": _selection(model) if is_selection else [],
            "Performance on held-out rows": performance(held_out, scores),
            "Checks": [
                *(note for note in dict.fromkeys(model.summary().notes + notes) if note not in warnings),
                *residual_checks(held_out),
                *_term_checks(model),
            ],
            "Settings and versions": [model_title(gam), settings_table(model, {**run, **gam.versions})],
        },
    )


def _effects(model: Any, contrasts: pd.DataFrame) -> list[Element]:
    gam, names = model.model_, list(model.importance_.index)
    if not names:
        return []
    ratio_name, response = gam.response.family.ratio_name, gam.response
    what = f"the {ratio_name}" if ratio_name else f"the difference in {response.scale_name}"
    blocks: list[Element] = [
        f"Each shows {what} against a reference value, with the other features held fixed. Bands and lines "
        "are 95% intervals. Grey bars show where the rows lie. contrasts.csv has every figure in full."
    ]
    base = contrasts[contrasts["feature"] == BASE]
    if len(base) == 1 and response.family.takes_exposure:
        rate, lower, upper = base[[ratio_name, "lower", "upper"]].iloc[0]
        per = f" for each unit of {response.exposure.name}" if response.exposure else ""
        blocks.append(
            f"With every feature at its reference, the expected {response.name} is {rate:.4g}{per} "
            f"({lower:.4g} to {upper:.4g}). Multiply that base by a row's ratios to predict it."
        )
    figures = draw_effects(gam, names[:_MOST_PICTURED], from_reference=True)
    for name in names:
        rows = contrasts[contrasts["feature"] == name]
        table = rows.drop(columns=["feature", "reference"])
        table.loc[rows["value"] == rows["reference"], ["lower", "upper"]] = None
        title = f"{name}, against {rows['reference'].iloc[0]}"
        if len(table) > _MOST_ROWS:
            table = table.nlargest(_MOST_ROWS, "rows").sort_index()
            title += f" (the {_MOST_ROWS} commonest of {len(rows):,})"
        figure = next(figures, None)
        blocks.append(Card(title, Picture.of(figure, f"The effect of {name}") if figure else None, table))
    return blocks


def _selection(model: Any) -> list[Element]:
    why = model.explain().drop(index=model.selected_features_)
    swaps = [
        ""
        if pd.isna(row.stands_in_for)
        else f" It could stand in for {row.stands_in_for}, for {row.swap_cost:.2g} less score."
        for row in why.itertuples()
    ]
    reasons = [reason + swap for reason, swap in zip(why["reason"], swaps, strict=True)]
    return [*model.selection_.findings(len(model.selected_features_)), why[[]].assign(reason=reasons)]


def _term_checks(model: Any) -> list[Element]:
    checks: list[Element] = []
    if model.model_.hazard and model.model_.terms:
        checks += [
            "A low p says that an effect grows with time (z above 0) or fades, against proportional hazards.",
            model.proportional_hazards(),
        ]
    if len(model.model_.terms) > 1:
        checks += [
            "Concurvity is the share of a feature's effect that others could mimic, from 0 to 1.",
            [Picture.of(model.plot("concurvity"), "Concurvity")],
        ]
    if len(basis := model.basis_check().dropna().rename(columns={"p_value": "p"})):
        checks += ["A curve is flexible enough unless its p here is low and its edf is near k − 1.", basis]
    return checks


def _as_formula(formula: GAMFormula) -> list[Element]:
    summary, curves, dates = formula.summary(), formula.curves_, date_names(formula.columns)
    pictures = [
        Picture.of(
            plots.plot_effects(curves, None, formula.response.scale_name, dates, name),
            f"The formula for {name}",
        )
        for name in curves.loc[curves["x"].notna(), "feature"].unique()
    ]
    legend = (
        "The distance from the GAM's curve is in half-widths of its 95% band. The loss is the share of the "
        "null deviance that the formula is expected to give up in new rows."
    )
    return [Code(formula.equation()), *summary.notes, legend, summary.table, pictures]
