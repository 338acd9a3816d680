"""``itgam select``."""

from itgam.cli import options, output, settings

_CHECKPOINT = "checkpoint.sqlite"


def select(
    job: options.Job, search: settings.Search, model: settings.Model, reading: options.Reading
) -> None:
    """Select the best GAM whose features are significant and do not explain one another."""
    from itgam.cli import gams
    from itgam.estimators.hghs import selector_for

    rows, test_rows = gams.prepare(job, model.exposure, reading)
    parameters = model.parameters(rows.X) | search.parameters(rows.X)
    own_checkpoint = job.out / _CHECKPOINT if job.out and search.checkpoint is None else None
    parameters["checkpoint"] = search.checkpoint or own_checkpoint
    selector = gams.estimator(selector_for, parameters, rows, job).fit(*rows, explain=bool(job.out))
    output.keep_model(job.out, selector)
    gams.deliver(selector, rows, test_rows, job, reading)
    if own_checkpoint:
        own_checkpoint.unlink(missing_ok=True)
