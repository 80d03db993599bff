"""Loamlight's entry point: opens the window, or runs a command."""

from pathlib import Path
from typing import Annotated

import typer

from cli.app import build_app, run


def _window(task: str, path: Path | None) -> None:
    from gui.launch import launch

    raise typer.Exit(launch(task, path))


window_commands = typer.Typer()


@window_commands.command("open")
def open_window(project: Annotated[Path | None, typer.Argument(help="A project file.")] = None) -> None:
    """Open the window. This is what `loamlight [PROJECT]` does."""
    _window("open", project)


@window_commands.command()
def demo() -> None:
    """Open the window on a simulated urea study, predicting live."""
    _window("demo", None)


@window_commands.command("self-test")
def self_test(folder: Annotated[Path, typer.Argument(metavar="DIR", help="For the screenshots.")]) -> None:
    """Drive the real window through the main job, on the simulator."""
    _window("self-test", folder)


def main() -> None:
    run(build_app(window_commands))


if __name__ == "__main__":
    main()
