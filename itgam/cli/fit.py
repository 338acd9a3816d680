"""``itgam fit``."""

from itgam.cli import options, output, settings


def fit(job: options.Job, model: settings.Model, reading: options.Reading) -> None:
    """Fit one GAM on all the columns, or on those that --exclude leaves."""
    from itgam.cli import gams
    from itgam.estimators.gam import gam_for

    rows, test_rows = gams.prepare(job, model.exposure, reading)
    gam = gams.estimator(gam_for, model.parameters(rows.X), rows, job).fit(*rows)
    output.keep_model(job.out, gam)
    gams.deliver(gam, rows, test_rows, job, reading)
