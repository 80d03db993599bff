"""Finds the commands, runs one, and turns every failure into one clear message.

A module in `cli.commands` has a Typer `app`. It imports the rest of the program inside its functions, so
that `--help` is instant.
"""

import io
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

import typer

import cli.commands
from analysis.errors import UserError


def build_app(*more: typer.Typer) -> typer.Typer:
    app = typer.Typer(
        name="loamlight",
        help="Soil spectroscopy, from white reference to checked result. With no command, the window opens.",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for commands in more:
        app.add_typer(commands)
    for module in pkgutil.iter_modules(cli.commands.__path__):
        app.add_typer(import_module(f"cli.commands.{module.name}").app)
    return app


def run(app: typer.Typer) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # A pipe on Windows would refuse most sample names.
    arguments = sys.argv[1:]
    if not arguments or Path(arguments[0]).suffix.lower() == ".h5" or Path(arguments[0]).is_file():
        commands = typer.main.get_group(app).commands
        if not arguments or arguments[0] not in commands:
            arguments.insert(0, "open")
    try:
        app(arguments, prog_name="loamlight")
    except Exception as error:
        from projects.log import explain

        print(f"Error: {explain(error)}", file=sys.stderr)
        sys.exit(1 if isinstance(error, UserError | OSError) else 70)
