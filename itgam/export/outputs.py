"""From the parts of a linear predictor to what a GAM predicts."""

from itgam.export.expressions import translated
from itgam.export.language import Language
from itgam.gam.response import Response


def outputs_of(response: Response, parts: list[list[str]], language: Language) -> dict[str, str]:
    """The expected target, a risk, or chances of classes. `parts` has a list for each linear predictor."""
    import sympy

    offset = [language.variable(response.offset)] if response.offset else []
    etas = {f"eta{i}": f"({' + '.join([*own, *offset])})" for i, own in enumerate(parts)}
    expressions = response.family.output_expressions([sympy.Symbol(name) for name in etas])
    values = [translated(expression, etas, language) for expression in expressions]
    # An exposure is a factor too, since one of 0 has no logarithm.
    if size := response.exposure or response.trials:
        values = [f"({language.variable(size)} * {value})" for value in values]
    if gaps := [language.is_missing(column) for column in (response.offset, size) if column]:
        values = [language.cases([(language.either(gaps), language.undefined)], value) for value in values]
    names = [f"P({response.name} = {name})" for name in response.classes[-len(values) :]]
    plain = "relative hazard" if response.family.is_survival else f"expected {response.name}"
    return dict(zip(names or [plain], values, strict=True))
