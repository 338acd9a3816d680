"""The ``itgam`` command. Each subcommand imports what it needs when it runs, so that help is instant."""

import sys
import warnings
from typing import Annotated

import typer

from itgam import __version__
from itgam.cli import output
from itgam.cli.compare import compare
from itgam.cli.export import export
from itgam.cli.fit import fit
from itgam.cli.formula import formula
from itgam.cli.options import with_option_groups
from itgam.cli.predict import predict
from itgam.cli.replicate import replicate
from itgam.cli.select import select
from itgam.errors import ItgamError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (select, fit, formula, compare, predict, export):
    app.command(no_args_is_help=True)(with_option_groups(command))
app.command(no_args_is_help=True)(replicate)


@app.callback(invoke_without_command=True)
def about(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Models that people can read: GAMs free of concurvity, and formulas."""
    context.with_resource(output.command())
    if version:
        print(f"itgam {__version__}")
        raise typer.Exit


def main() -> None:
    """Run the command. What the user can put right ends with one message and status 1."""
    warnings.showwarning = output.show_warning
    try:
        app(prog_name="itgam")
    except (ItgamError, OSError) as error:
        sys.exit(f"Error: {error}")
