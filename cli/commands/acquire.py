"""Measuring from the command line."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from analysis.errors import UserError
from cli.terminal import AsJson, ProjectPath, conditions, note, print_json

app = typer.Typer()


@app.command()
def instruments(as_json: AsJson = False) -> None:
    """List the drivers, and the ports found. Nothing is opened or probed."""
    from instrument.catalogue import DRIVERS

    listing = [(driver, driver.list_ports()) for driver in DRIVERS.values()]
    if as_json:
        return print_json(
            [
                {
                    "name": driver.name,
                    "title": driver.title,
                    "experimental": driver.experimental,
                    "ports": ports,
                    "settings": driver.settings_class().model_dump(mode="json"),
                }
                for driver, ports in listing
            ]
        )
    for driver, ports in listing:
        print(f"{driver.name:18}{driver.label()}")
        for port in ports:
            print(f"{'':20}--port {port.address}  {port.description}")
    return None


def _ask(instruction: str) -> None:
    note(f"{instruction}, then press Enter.")
    try:
        input()
    except EOFError:
        raise UserError("A real instrument needs someone to press Enter at each step.") from None


@app.command()
def acquire(
    project_path: ProjectPath,
    sample_ids: Annotated[list[str], typer.Argument(metavar="ID...", help="The samples, in order.")],
    instrument: Annotated[str, typer.Option(help="A name from `loamlight instruments`.")],
    port: Annotated[str, typer.Option(help="Its port, address or folder.")] = "",
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Predict with this model. May be repeated.")
    ] = None,
    replicates: Annotated[int, typer.Option(help="Scans of each sample.")] = 3,
    setting: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="An instrument setting. May be repeated.")
    ] = None,
    state: Annotated[str, typer.Option(help="The moisture state: air_dry, field_moist or oven_dry.")] = "",
    operator: Annotated[str, typer.Option(help="Who measures.")] = "",
    light_changed: Annotated[
        bool, typer.Option("--light-changed", help="Accept a first white far darker than the project's last.")
    ] = False,
    traffic_log: Annotated[Path | None, typer.Option(help="Log the instrument's traffic here.")] = None,
) -> None:
    """Take the references and measure samples. A missing project is created."""
    from instrument.catalogue import driver_named
    from instrument.host import Clock, Host, SimulatedClock
    from instrument.simulator.spectrometer import SimulatedSpectrometer
    from instrument.station import DimWhite
    from projects.acquiring.bench import Bench, Request
    from projects.acquiring.checks import is_check_sample
    from projects.acquiring.outcome import result_text
    from projects.acquiring.rules import remembered_rules
    from projects.acquiring.series import Series
    from projects.acquiring.watching import file_reader
    from projects.acquiring.worklist import tidy_id, used_id_warning
    from projects.models import find_model
    from projects.predicting import record_results
    from projects.store import Project
    from projects.wording import counted

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that the lamp is still put out.
    driver = driver_named(instrument)
    settings = driver.settings_class.parse(conditions(setting))
    requests = [Request(tidy_id(sample_id), state=state) for sample_id in sample_ids]
    simulated = issubclass(driver, SimulatedSpectrometer)
    host = Host(SimulatedClock() if simulated else Clock(), traffic_log=traffic_log)
    bench = Bench(host, remembered_rules(in_field=False).changed(replicates=replicates))
    host.read_file = file_reader(bench)
    with Project.open(project_path, create=True) as project:
        models = [find_model(project, name) for name in model or []]
        project.operator = operator or project.operator
        for request in requests:
            warning = used_id_warning(project, request.sample_id, state)
            if warning and not is_check_sample(project, request.sample_id):
                note(f"{warning} The new scans are added to it.")
        bench.work_in(project)
        try:
            bench.connect(driver, port, settings)
            series = Series(bench, (lambda text: None) if simulated else _ask, note)
            if bench.station:
                series.take_references(light_changed)
            for scans in series.measure(requests):
                print(
                    f"saved {project.samples[scans[0].sample].sample_id} ({counted(len(scans), 'scan')})",
                    flush=True,
                )
                for result in record_results(project, models, [scans]):
                    print(f"  {result_text(project, result)}. {result.reason}".rstrip(), flush=True)
        except DimWhite as error:
            raise UserError(f"{error} If it has, add --light-changed.") from None
        finally:
            bench.disconnect()
