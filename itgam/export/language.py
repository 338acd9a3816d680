"""What a language must be able to say. Expressions are text, and each can stand inside any other.

A user's names and levels enter only through `Language.quoted`, and never reach a comment unquoted.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import wrap
from typing import ClassVar

import numpy as np
from numpy.polynomial.polynomial import polytrim

from itgam.data.columns import Column
from itgam.errors import InputError
from itgam.export.thinning import Pieces

Case = tuple[str, str]  # a condition, and the value where it is the first to hold

PLAIN_FUNCTIONS = ("exp", "log", "sqrt", "sin", "cos", "tan", "tanh", "asin", "floor")


@dataclass(frozen=True)
class Program:
    """What is left to say once the steps are written.

    Attributes
    ----------
    outputs : dict
        The expression of each result, by name.
    remarks : list of str
        Sentences for the reader, with no text of the user's in them.
    example : dict
        Ordinary values of some columns, as numbers or level codes.
    appendix : str
        More code, to follow the prediction.
    """

    outputs: dict[str, str]
    remarks: list[str]
    example: Mapping[str, float] = field(default_factory=dict)
    appendix: str = ""


class Language(ABC):
    """Collects the inputs and steps of one program.

    Attributes
    ----------
    functions : dict
        The template of each function, with ``{0}`` and ``{1}`` for its arguments.
    undefined : str
        The result of a row that the model would refuse.
    inputs : dict
        The variable of each column that has been used.
    steps : list of (label, variable, expression)
    """

    functions: ClassVar[Mapping[str, str]]
    undefined: ClassVar[str]
    equals: ClassVar[str] = "=="
    or_else: ClassVar[str] = "||"

    def __init__(self) -> None:
        self.inputs: dict[Column, str] = {}
        self.steps: list[tuple[str, str, str]] = []

    @abstractmethod
    def quoted(self, text: str) -> str:
        """Any text as a literal."""

    @abstractmethod
    def is_missing(self, column: Column) -> str:
        """The condition that a column has no value."""

    @abstractmethod
    def cases(self, cases: Sequence[Case], otherwise: str) -> str:
        """The value of the first of one or more cases that holds."""

    @abstractmethod
    def lookup(self, column: Column, values: Mapping[str, float], otherwise: str) -> str:
        """The value of a row's level. Levels match exactly, letter case included."""

    @abstractmethod
    def finish(self, program: Program) -> str | bytes:
        """The whole file."""

    def variable(self, column: Column) -> str:
        """A column: its number, its date as days since 1970, or its label."""
        return self.inputs.setdefault(column, f"x{len(self.inputs) + 1}")

    def step(self, label: str, expression: str) -> str:
        """Name an expression, so that it is computed once and a reader can find it."""
        variable = f"part{len(self.steps) + 1}"
        self.steps.append((label, variable, expression))
        return variable

    def number(self, value: float) -> str:
        if not np.isfinite(value):
            raise InputError(
                "The model has a constant beyond the range of a float, so it cannot be exported."
            )
        return f"({float(value)!r})" if value < 0 else repr(abs(float(value)))

    def call(self, function: str, *arguments: str) -> str:
        return self.functions[function].format(*arguments)

    def equal(self, x: str, value: float) -> str:
        return f"{x} {self.equals} {self.number(value)}"

    def either(self, conditions: Sequence[str]) -> str:
        return conditions[0] if len(conditions) == 1 else f"({f' {self.or_else} '.join(conditions)})"

    def curve(self, x: str, pieces: Pieces) -> str:
        """A piecewise polynomial in an expression that is not missing."""
        *inner, last = (
            self.polynomial(x, *piece) for piece in zip(pieces.origins, pieces.coefficients, strict=True)
        )
        conditions = [f"{x} < {self.number(end)}" for end in pieces.breaks]
        return self.cases(list(zip(conditions, inner, strict=True)), last) if inner else last

    def polynomial(self, x: str, origin: float, coefficients: Sequence[float]) -> str:
        """By Horner's rule, in the distance from `origin`. The constant comes first."""
        *lower, highest = polytrim(coefficients).tolist()
        text = self.number(highest)
        for coefficient in reversed(lower):
            text = f"({self.number(coefficient)} + ({x} - {self.number(origin)}) * {text})"
        return text


def comment(sentences: Sequence[str], mark: str) -> str:
    """Sentences as the lines of a comment."""
    return "\n".join(f"{mark} {line}" for sentence in sentences for line in wrap(sentence, 100))


def indented(text: str, spaces: int) -> str:
    """Code with every line but the first moved in. Its literals must hold no line break."""
    return text.replace("\n", "\n" + " " * spaces)
