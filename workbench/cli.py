"""The `ellipsym` command."""

import sys
from importlib import import_module

import typer

from ellipsym.commands.output import print_notes
from ellipsym.derive.errors import EllipsymError

#: Each names a module of ellipsym.commands, and the function in it that is the command.
COMMANDS = [
    "derive",
    "bound",
    "report",
    "structured",
    "fit",
    "select",
    "tune",
    "sample",
    "simulate",
    "verify",
    "reproduce",
    "catalogue",
]


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Checked formulas, bounds and estimators for real and complex elliptical distributions.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for name in COMMANDS:
        app.command(name)(getattr(import_module(f"ellipsym.commands.{name}"), name))
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run the command, and exit with 0 (done), 1 (refuted), 2 (bad input) or 3 (no answer)."""
    try:
        build_app()(arguments, prog_name="ellipsym")
    except EllipsymError as error:
        print_notes([str(error)])
        sys.exit(error.exit_status)
