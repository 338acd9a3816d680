"""``itgam select``."""

import warnings
from typing import Annotated, Any

from typer import Option

from itgam.cli import options, output

_CHECKPOINT, _FORMULA = "checkpoint.sqlite", "formula.itgam"


def select(
    reading: options.Reading,
    table: options.TableFile,
    target: options.Target,
    family: Annotated[
        str | None,
        Option(
            help="gaussian, binomial, poisson, gamma, negative_binomial, tweedie, beta or quasibinomial. "
            "Else inferred."
        ),
    ] = None,
    test: options.TestFile = None,
    out: options.Folder = None,
    force: options.Force = False,
    json: options.Json = False,
    weights: options.Weights = None,
    offset: Annotated[str | None, Option(help="A column to add to the linear predictor.")] = None,
    exposure: Annotated[str | None, Option(help="A column whose logarithm is the offset.")] = None,
    max_concurvity: Annotated[float, Option(help="How far other features may explain one.")] = 0.5,
    alpha: Annotated[float, Option(help="The significance level, shared among the features.")] = 0.05,
    force_in: Annotated[list[str] | None, Option(help="A column that the model must have.")] = None,
    max_features: Annotated[int | None, Option(help="The most features to select.")] = None,
    interactions: Annotated[bool, Option("--interactions", help="Try products and ratios too.")] = False,
    formula: Annotated[bool, Option("--formula", help="Also write the model as a formula.")] = False,
    basis: Annotated[str, Option(help="adaptive or dissertation.")] = "adaptive",
    search: Annotated[str, Option(help="guided or dissertation.")] = "guided",
    certify: Annotated[bool, Option(help="Prove that the answer is the best.")] = True,
    proof_budget: Annotated[int | None, Option(help="The fits that the proof may make.")] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
) -> None:
    """Select the best GAM whose features are significant and do not explain one another."""
    from itgam.cli.checks import check_test_columns
    from itgam.cli.inputs import describe_inputs, read_rows
    from itgam.data.reading import find_column
    from itgam.estimators.hghs import selector_for
    from itgam.estimators.holdout import held_out

    output.prepare_folder(out, force, output.MODEL, output.REPORT, *[_FORMULA] * formula)
    rows, test_rows = read_rows(table, test, target, weights, reading)
    check_test_columns(rows, test_rows, test)
    settings: dict[str, Any] = {
        "offset": offset and find_column(rows.X, offset),
        "exposure": exposure and find_column(rows.X, exposure),
        "max_concurvity": max_concurvity,
        "alpha": alpha,
        "force_in": [find_column(rows.X, name) for name in force_in or ()],
        "max_features": max_features,
        "interactions": interactions,
        "basis": basis,
        "search": search,
        "certify": certify,
        "proof_budget": proof_budget,
        "checkpoint": out and out / _CHECKPOINT,
        "random_state": seed,
        "n_jobs": jobs,
        "client": scheduler,
    }
    if family in (None, "auto"):
        family, reason = _inferred_family(rows, settings)
        output.say(f"Family: {family}, because {reason}. Choose another with --family.")
    model = selector_for(str(family), **settings).fit(*rows)
    output.keep_model(out, model)
    if not json:
        print(model.summary(), flush=True)
    trial = held_out(model, rows, test_rows, certify=False) if test or out or formula else None
    written = _formula(model, trial) if formula else None
    if json:
        output.print_json(_as_json(model, trial, written))
    if trial and not json:
        print(f"\n{trial.headline} {trial}")
    if written and not json:
        print(f"\n{written.summary()}")
    if out:
        from itgam.report.models import selection_report

        run = describe_inputs(table, test, weights, reading)
        report = selection_report(model, model.explain(), trial, written, output.notes, run)
        output.write_results(
            out, force, {output.MODEL: model} | ({_FORMULA: written} if written else {}), report
        )
        (out / _CHECKPOINT).unlink(missing_ok=True)


def _inferred_family(rows: Any, settings: dict[str, Any]) -> tuple[str, str]:
    from itgam.estimators.hghs import HGHSRegressor
    from itgam.estimators.inference import holds_classes, infer_family
    from itgam.estimators.inputs import given_rows

    if holds_classes(rows.y, settings["exposure"] is not None):
        return "binomial", "the target holds classes"
    regressor = HGHSRegressor(**settings)
    with warnings.catch_warnings(action="ignore"):  # the fit itself will give them
        return infer_family(regressor, given_rows(regressor, *rows))


def _formula(model: Any, trial: Any) -> Any:
    """The model's formula. What it loses is measured on the model that has not seen the held-out rows."""
    if trial is None:
        return model.to_formula()
    tried = trial.model.to_formula(trial.rows.X, trial.rows.y)
    if not trial.is_twin:
        return tried
    formula = model.to_formula()
    formula.add_scores(tried.scores_.query("rows == 'test'").assign(rows="held-out"))
    return formula


def _as_json(model: Any, trial: Any, formula: Any) -> dict[str, Any]:
    certificate, gam = model.certificate_, model.model_
    return {
        "target": gam.response.name,
        "family": gam.response.family.name,
        "rows": gam.n_rows,
        "dropped_rows": gam.n_dropped,
        "selected_features": model.selected_features_,
        "score": model.best_score_,
        "certified": certificate.certified,
        "certificate": {"gap": certificate.gap, "premise": certificate.premise, "reason": certificate.reason},
        "fits": model.n_fits_,
        "terms": model.terms_.reset_index().to_dict("records"),
        "left_out": model.left_out_,
        "held_out": trial and {"rows": len(trial.table)} | trial.metrics,
        "formula": formula
        and {"text": formula.text(), "latex": formula.latex(), "scores": formula.scores_.to_dict("records")},
        "notes": list(dict.fromkeys(model.summary().notes + output.notes)),
    }
