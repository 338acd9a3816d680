"""The literal mgcv call that fits a GAM again, with its basis sizes, scales and knots."""

from dataclasses import dataclass, field

from itgam.data.columns import Column, label
from itgam.export.language import comment
from itgam.export.r import R, function, vector
from itgam.export.sources import has_gap, value_of
from itgam.gam.model import FittedGAM, FittedTerm
from itgam.gam.terms.base import MgcvTerm

_PRELUDE = """\
# refit(data) fits the same model with mgcv. To predict from it: predict(fit, prepare(new_data, data)).
# Gaps and codes such as -999 have effects of their own, and their feature's other columns are zero there.
centred <- function(x, is_ordinary, in_training) {
  x <- sweep(x, 2, colMeans(x[is_ordinary & in_training, , drop = FALSE]))
  x[!is_ordinary, ] <- 0
  x
}
# mgcv centres a smooth over all rows, so those that it does not apply to get the quantiles of the others.
filled <- function(x, is_ordinary) {
  replace(x, !is_ordinary, quantile(x[is_ordinary], ppoints(sum(!is_ordinary)), type = 1))
}
"""


def refit_script(model: FittedGAM) -> str:
    """The functions ``prepare`` and ``refit``, or a ``refit`` that says why there is none."""
    script, response = _Script(), model.response
    r = script.language
    for number, term in enumerate(model.terms, 1):
        spelling = term.kind.in_mgcv(term.basis, term.k)
        if spelling is None:
            reason = f"mgcv has no literal form of the {term.kind.name} term of {term.name}."
            return function("refit", "data, weights = 1", [f"stop({r.quoted(reason)})"])
        script.add(f"v{number}", term, spelling)
    if script.ridges and response.family.n_predictors > 1:
        return function(
            "refit", "data, weights = 1", ['stop("mgcv has no literal form of a shrunk gap in multinom.")']
        )
    offsets = [r.variable(response.offset)] if response.offset else []
    offsets += [f"log({r.variable(response.exposure)})"] if response.exposure else []
    if offsets:
        script.lines.append(f"d$o <- {' + '.join(offsets)}")
        script.labels.append("offset(o)")
    names = vector(r.quoted(column.name) for column in r.inputs)
    prepare = [
        "# The training rows come first, since they decide how columns are centred.",
        "in_training <- seq_len(nrow(training) + nrow(data)) <= nrow(training)",
        f"used <- {names}",
        "data <- rbind(training[used], data[used])",
        *r.reading(),
        "d <- data.frame(row.names = seq_along(in_training))",
        *script.lines,
        "d[!in_training, , drop = FALSE]",
    ]
    return "\n".join([_PRELUDE, function("prepare", "data, training = data", prepare), _refit(model, script)])


def _refit(model: FittedGAM, script: "_Script") -> str:
    response, r = model.response, script.language
    target = f"column(data, {r.quoted(response.name)})"
    y = f"as_number({target})"
    if response.classes:
        y = f"match(as_category({target}), {vector(r.quoted(label(c)) for c in response.classes)})"
        y += "" if response.family.is_ordered else " - 1"
    usable = f"!is.na({target}) & weights > 0"
    if size := response.exposure or response.trials:
        usable += f" & column(data, {r.quoted(size.name)}) > 0"
    weight, caveats = "data$.weight", []
    if response.trials:
        trials = f"as_number(column(data, {r.quoted(response.trials.name)}))"
        y, weight = f"{y} / {trials}", f"{weight} * {trials}"
    if response.family.is_survival:
        usable = f"!is.na({target}) & !is.na(weights)"
        caveats.append("As in mgcv's cox.ph, pass the events as the weights: 1, or 0 where censored.")
    terms = " +\n      ".join(script.labels or ["1"])
    formulas = [f"y ~ {terms}", *[f"~ {terms}"] * (response.family.n_predictors - 1)]
    # For least squares gam and bam have one optimum, and gam finds it whatever the target's units.
    fitter = "gam" if response.family.is_least_squares else model.method
    arguments = [
        f"list({', '.join(formulas)})" if len(formulas) > 1 else formulas[0],
        f'family = {response.family.r_call}, data = d, weights = w, method = "{"f" * (fitter == "bam")}REML"',
    ]
    if model.is_adaptive and response.family.is_coupled and any(term.basis.penalties for term in model.terms):
        arguments.append('optimizer = "efs"')
    for name, items in (("knots", script.knots), ("paraPen", script.ridges)):
        arguments += [f"{name} = list({', '.join(items)})"] if items else []
    body = [
        "library(mgcv)",
        f"data$.weight <- weights\ndata <- data[{usable}, , drop = FALSE]",
        f"d <- prepare(data)\nd$y <- {y}\nd$w <- {weight}",
        f"{fitter}(\n  " + ",\n  ".join(arguments) + "\n)",
    ]
    caveat = "itgam also joins copied rows into weights, and softens a separated target. This does neither."
    return f"{comment([*caveats, caveat], '#')}\n{function('refit', 'data, weights = 1', body)}"


@dataclass
class _Script:
    """The lines that make mgcv's variables, and the parts of its call."""

    language: R = field(default_factory=R)
    lines: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    knots: list[str] = field(default_factory=list)
    ridges: list[str] = field(default_factory=list)

    def add(self, name: str, term: FittedTerm, spelling: MgcvTerm) -> None:
        r, source, basis = self.language, term.source, term.basis
        is_label = isinstance(source, Column) and source.kind == "category"
        x = value_of(source, r)
        value = spelling.variable.format(x)
        if term.kind.is_categorical:
            codes = term.kind.grid(basis, 0).tolist()
            levels = [r.quoted(source.levels[int(code)]) for code in codes] if is_label else codes  # type: ignore[union-attr]
            value = f"factor({x}, {vector(levels)})"
        self.lines.append(f"# {r.quoted(term.name)}")
        if spelling.knots is not None:
            self.knots.append(f"{name} = {vector(f'{knot:.10g}' for knot in spelling.knots)}")
        apart = [f"{x} %in% {code!r}" for code in ([] if basis.codes is None else basis.codes.keys.tolist())]
        apart += [has_gap(source, r)] if basis.missing is not None else []
        if not apart:
            self.lines.append(f"d${name} <- {value}")
            self.labels.append(f"s({name}, {spelling.arguments})" if spelling.arguments else name)
            return
        self.lines += [
            f"d${name}_apart <- 1 * cbind({', '.join(apart)})",
            f"ok <- rowSums(d${name}_apart) == 0",
        ]
        self.labels.append(f"{name}_apart")
        if basis.penalties and basis.penalties[-1].matrix[-1, -1]:
            self.ridges.append(f"{name}_apart = list(diag({len(apart)}))")
        if term.kind.is_curved:
            self.lines += [f"d${name} <- filled({value}, ok)", f"d${name}_ok <- ordered(ok, c(FALSE, TRUE))"]
            self.labels.append(f"s({name}, {spelling.arguments}, by = {name}_ok)")
        elif basis.width > len(apart):
            width = len(levels) if term.kind.is_categorical else 1
            columns = f"diag({width})[{value}, {'' if spelling.arguments else -1}, drop = FALSE]"
            matrix = columns if term.kind.is_categorical else f"cbind({value})"
            self.lines.append(f"d${name} <- centred({matrix}, ok, in_training)")
            self.labels.append(name)
            self.ridges += [f"{name} = list(diag({width}))"] if spelling.arguments else []
