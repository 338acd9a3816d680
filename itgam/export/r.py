"""An R function of a data frame, in base R."""

from collections.abc import Iterable, Mapping, Sequence

from itgam.data.columns import Column
from itgam.export.language import PLAIN_FUNCTIONS, Case, Language, Program, comment, indented
from itgam.export.thinning import Pieces

_HELPERS = """
column <- function(data, name) {
  if (!name %in% names(data)) stop("The data have no column ", name, ". Read them with check.names = FALSE.")
  data[[name]]
}
# read.csv leaves a column of True and False as text.
as_number <- function(x) {
  if (is.numeric(x) || is.logical(x)) return(as.numeric(x))
  text <- as.character(x)
  as.numeric(ifelse(is.na(as.logical(text)), text, as.numeric(as.logical(text))))
}
as_category <- function(x) {
  if (is.logical(x)) return(c("False", "True")[x + 1])
  if (is.numeric(x)) ifelse(is.na(x), NA, sprintf("%.15g", x)) else as.character(x)
}
# Days since 1970. Text is read as a time in UTC.
as_date <- function(x) {
  if (inherits(x, c("Date", "POSIXt"))) return(as.numeric(as.POSIXct(x)) / 86400)
  text <- substr(paste(sub("T", " ", x), "00:00:00"), 1, 19)
  as.numeric(as.POSIXct(text, "UTC", format = "%Y-%m-%d %H:%M:%S")) / 86400
}
# The arguments are a condition and its value, in turn, and last the value where none holds.
first_of <- function(...) {
  parts <- list(...)
  result <- parts[[length(parts)]]
  for (i in seq(length(parts) - 2, 1, by = -2)) result <- ifelse(parts[[i]] %in% TRUE, parts[[i + 1]], result)
  result
}
lookup <- function(x, levels, values, otherwise) c(values, otherwise)[match(x, levels, length(levels) + 1)]
# Each piece has its start, its origin, and the coefficients of a cubic in the distance from that.
cubics <- function(x, ...) {
  p <- rbind(...)[findInterval(x, rbind(...)[, 1]), , drop = FALSE]
  u <- x - p[, 2]
  p[, 3] + u * (p[, 4] + u * (p[, 5] + u * p[, 6]))
}
"""


class R(Language):
    functions = {name: name + "({0})" for name in (*PLAIN_FUNCTIONS, "abs")} | {
        "power": "({0}^{1})",
        "min": "pmin({0}, {1})",
        "max": "pmax({0}, {1})",
    }
    undefined = "NA_real_"
    or_else = "|"

    def quoted(self, text: str) -> str:
        escaped = text.replace("\\", "\\\\").replace('"', '\\"')
        letters = (c if " " <= c <= "~" else f"\\U{{{ord(c):x}}}" for c in escaped)
        return f'"{"".join(letters)}"'

    def is_missing(self, column: Column) -> str:
        return f"is.na({self.variable(column)})"

    def cases(self, cases: Sequence[Case], otherwise: str) -> str:
        return f"first_of({', '.join([*(part for case in cases for part in case), otherwise])})"

    def lookup(self, column: Column, values: Mapping[str, float], otherwise: str) -> str:
        levels, numbers = vector(map(self.quoted, values)), vector(map(float, values.values()))
        return f"lookup({self.variable(column)},\n  {levels},\n  {numbers},\n  {otherwise})"

    def curve(self, x: str, pieces: Pieces) -> str:
        if not len(pieces.breaks):
            return super().curve(x, pieces)
        starts = ["-Inf", *pieces.breaks.tolist()]
        rows = zip(starts, pieces.origins.tolist(), *pieces.coefficients.T.tolist(), strict=True)
        return f"cubics({x}" + "".join(f",\n  {vector(row)}" for row in rows) + ")"

    def reading(self) -> list[str]:
        """The lines that take each input from ``data``."""
        return [f"{x} <- as_{c.kind}(column(data, {self.quoted(c.name)}))" for c, x in self.inputs.items()]

    def finish(self, program: Program) -> str:
        body = self.reading()
        body += [f"# {self.quoted(label)}\n{x} <- {expression}" for label, x, expression in self.steps]
        results = [f"rep_len({expression}, nrow(data))" for expression in program.outputs.values()]
        names = vector(map(self.quoted, program.outputs))
        if len(results) == 1:
            body.append(f"{results[0]}  # {self.quoted(*program.outputs)}")
        else:
            body.append(f"structure(cbind({', '.join(results)}), dimnames = list(NULL, {names}))")
        prediction = function("predict_model", "data", body)
        return "\n".join([comment(program.remarks, "#"), _HELPERS, prediction, program.appendix])


def vector(items: Iterable[object]) -> str:
    """``c(...)``, with eight items to a line."""
    texts = list(map(str, items))
    return "c(" + ",\n    ".join(", ".join(texts[i : i + 8]) for i in range(0, len(texts), 8)) + ")"


def function(name: str, arguments: str, body: list[str]) -> str:
    return indented("\n".join([f"{name} <- function({arguments}) {{", *body]), 2) + "\n}\n"
