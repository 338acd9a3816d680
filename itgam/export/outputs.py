"""From the parts of a linear predictor to what a GAM predicts."""

from itgam.export.expressions import translated
from itgam.export.language import Language
from itgam.gam.response import Response


def outputs_of(response: Response, parts: list[list[str]], language: Language) -> dict[str, str]:
    """The expected target, or a class's probability. `parts` has a list for each linear predictor."""
    import sympy

    offset = [language.variable(response.offset)] if response.offset else []
    (eta,) = (f"({' + '.join([*own, *offset])})" for own in parts)
    mean = translated(response.family.link.inverse_expression(sympy.Symbol("eta")), {"eta": eta}, language)
    if response.exposure:  # as a factor, since an exposure of 0 has no logarithm
        mean = f"({language.variable(response.exposure)} * {mean})"
    if gaps := [language.is_missing(column) for column in (response.offset, response.exposure) if column]:
        mean = language.cases([(language.either(gaps), language.undefined)], mean)
    name = f"P({response.name} = {response.classes[1]})" if response.classes else f"expected {response.name}"
    return {name: mean}
