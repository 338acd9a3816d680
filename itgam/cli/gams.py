"""What ``itgam select`` and ``itgam fit`` do before and after their fit."""

import warnings
from collections.abc import Callable
from textwrap import fill
from typing import Any

import numpy as np

from itgam.cli import output
from itgam.cli.checks import check_test_columns
from itgam.cli.inputs import describe_inputs, read_rows
from itgam.cli.options import Job, Reading
from itgam.cli.targets import described
from itgam.data.columns import as_numbers, first_cell
from itgam.data.reading import find_column
from itgam.data.targets import holds_lifetimes
from itgam.data.writing import csv_bytes
from itgam.errors import InputError
from itgam.estimators.holdout import HeldOut, Rows, held_out, time_of
from itgam.estimators.inference import class_family, holds_classes, infer_family
from itgam.estimators.inputs import given_rows
from itgam.estimators.performance import side_by_side
from itgam.gam.families import get_family
from itgam.gam.novelty import counted_rows
from itgam.metrics import LABELS
from itgam.summary import as_text

_FORMULA = "formula.itgam"

# Gives the estimator of a family, with default settings.
Maker = Callable[[str], Any]


def prepare(job: Job, exposure: str | None, reading: Reading) -> tuple[Rows, Rows | None]:
    """Reserve the output, and read the training rows and the test rows."""
    output.prepare_folder(
        job.out, job.force, output.MODEL, output.REPORT, "contrasts.csv", *[_FORMULA] * job.formula
    )
    rows, test_rows = read_rows(job.table, job.test, job.target, job.weights, reading)
    rows, test_rows = described(rows, job), test_rows and described(test_rows, job)
    check_test_columns(rows, test_rows, job.test)
    if job.hold_out_by:
        time_of(rows.X, find_column(rows.X, job.hold_out_by))  # so that a fault shows before the search
    return _exposed(rows, exposure, job) if exposure else rows, test_rows


def estimator(make: Maker, parameters: dict[str, Any], rows: Rows, job: Job) -> Any:
    """The estimator that the options ask for. A family that they leave open is inferred."""
    parameters = dict(parameters)
    family = parameters.pop("family")
    if family == "auto":
        family, reason = _inferred_family(make, parameters, rows)
        output.say(f"Family: {family}, because {reason}. Choose another with --family.")
    chosen = get_family(family)
    if chosen.is_survival != bool(job.event):
        raise InputError(
            "--event and the cox family go together. Name the event's column, and no other family."
        )
    # Successes are no classes, though their family is that of two classes.
    chosen = chosen.for_trials() if parameters["trials"] else chosen
    if job.formula and not chosen.has_mean:
        raise InputError(f"A {chosen.name} model cannot be written as a formula. Leave out --formula.")
    return _with_parameters(make(chosen.name), parameters)


def deliver(model: Any, rows: Rows, test_rows: Rows | None, job: Job, reading: Reading) -> None:
    """Measure a fitted model, print it, and write its files."""
    if not job.json:
        print(model.summary(), flush=True)
    quick = {"certify": False} if hasattr(model, "certify") else {}
    by_time = job.hold_out_by and find_column(rows.X, job.hold_out_by)
    is_tried = job.test or job.out or job.formula or by_time
    trial = held_out(model, rows, test_rows, by_time, **quick) if is_tried else None
    scores = side_by_side(trial) if trial and job.out else None
    formula = _formula(model, trial) if job.formula else None
    if job.json:
        output.print_json(_as_json(model, trial, formula))
    if trial and not job.json:
        print(f"\n{fill(f'{trial.headline} {trial}', 100)}")
    if scores is not None and not job.json:
        print(f"\n{as_text(scores.rename(columns=LABELS))}")
    if formula and not job.json:
        print(f"\n{formula.summary()}")
    if job.out:
        from itgam.report.gam import gam_report

        run = describe_inputs(job.table, job.test, job.weights, reading)
        models = {output.MODEL: model} | ({_FORMULA: formula} if formula else {})
        report = gam_report(model, trial, scores, formula, output.notes, run)
        output.write_results(job.out, job.force, models, report, contrasts=csv_bytes(model.contrasts()))


def _exposed(rows: Rows, exposure: str, job: Job) -> Rows:
    """The rows, less any in which something happened though nothing was at risk, if the user agrees."""
    cells = rows.X[find_column(rows.X, exposure)]
    is_impossible = (as_numbers(cells) == 0) & (rows.y.notna() & (rows.y != 0)).to_numpy()
    if not is_impossible.any():
        return rows
    if not job.drop_unexposed:
        raise InputError(
            f"{first_cell(cells, is_impossible)}, though {rows.y.name} is not 0 there. Correct those rows, "
            "or leave them out with --drop-unexposed."
        )
    output.note(f"Dropped {counted_rows(int(is_impossible.sum()))} with no exposure and a target above 0.")
    return rows.take(np.flatnonzero(~is_impossible))


def _with_parameters(model: Any, parameters: dict[str, Any]) -> Any:
    """Some options are for one kind of target only. They are None unless they were given."""
    known = model.get_params()
    for name, value in parameters.items():
        if name not in known and value is not None:
            raise InputError(
                f"--{name.replace('_', '-')} has no meaning in a {model.family} model. Leave it out, or "
                "choose another --family."
            )
    return model.set_params(**{name: value for name, value in parameters.items() if name in known})


def _inferred_family(make: Maker, parameters: dict[str, Any], rows: Rows) -> tuple[str, str]:
    if holds_lifetimes(rows.y):
        return "cox", "the target is the time to an event"
    if holds_classes(rows.y, bool(parameters["exposure"] or parameters["trials"])):
        return class_family(rows.y)
    regressor = _with_parameters(make("gaussian"), parameters)
    with warnings.catch_warnings(action="ignore"):  # the fit itself will give them
        return infer_family(regressor, given_rows(regressor, *rows))


def _formula(model: Any, trial: HeldOut | None) -> Any:
    """The model's formula. What it loses is measured on the model that has not seen the held-out rows."""
    if trial is None:
        return model.to_formula()
    tried = trial.model.to_formula(trial.rows.X, trial.rows.y)
    if not trial.is_twin:
        return tried
    formula = model.to_formula()
    formula.add_scores(tried.scores_.query("rows == 'test'").assign(rows="held-out"))
    return formula


def _as_json(model: Any, trial: HeldOut | None, formula: Any) -> dict[str, Any]:
    gam = model.model_
    return {
        "target": gam.response.name,
        "family": gam.response.family.name,
        "rows": gam.n_rows,
        "dropped_rows": gam.n_dropped,
        **(_selection_as_json(model) if hasattr(model, "selection_") else {}),
        "terms": model.terms_.reset_index().to_dict("records"),
        "contrasts": model.contrasts().to_dict("records"),
        "left_out": model.left_out_,
        "held_out": trial and {"rows": len(trial.table)} | trial.metrics,
        "formula": formula
        and {"text": formula.text(), "latex": formula.latex(), "scores": formula.scores_.to_dict("records")},
        "notes": list(dict.fromkeys(model.summary().notes + output.notes)),
    }


def _selection_as_json(model: Any) -> dict[str, Any]:
    certificate = model.certificate_
    return {
        "selected_features": model.selected_features_,
        "score": model.best_score_,
        "certified": certificate.certified,
        "certificate": {
            name: getattr(certificate, name)
            for name in ("gap", "premise", "reason", "among", "is_local_best")
        },
        "fits": model.n_fits_,
    }
